#include "rankbench/common/report/header.h"

#include <fmt/format.h>

#include <initializer_list>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/narrow_table.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

struct Field {
  std::string_view prefix;
  std::string_view key;
};

std::string Line(const Context& context, std::string_view title,
                 std::initializer_list<Field> fields) {
  std::vector<std::string> parts;
  for (const Field& field : fields) {
    const std::string value = ValueOf(context, field.key);
    if (!value.empty()) parts.push_back(fmt::format("{}{}", field.prefix, Printable(value)));
  }
  if (parts.empty()) return "";
  constexpr std::size_t kTitleWidth = 11;
  return WrapLines(fmt::format("{:<{}}{}\n", title, kTitleWidth, Join(parts, ", ")), kTitleWidth);
}

// Those that the launch could derive, and then the names of the others.
std::string LineRatesLine(const Context& context) {
  std::vector<std::string> known;
  std::vector<std::string> unknown;
  for (std::size_t i = 0; i < kLineRateWords.size(); ++i) {
    const auto& [name, unit] = kLineRateWords.at(i);
    if (const auto rate = LineRateOf(static_cast<LineRate>(i), context)) {
      known.push_back(fmt::format("{} {} {}", name, FormatNumber(*rate), unit));
    } else {
      unknown.emplace_back(name);
    }
  }
  if (known.empty()) return "";
  return Line({{"known", Join(known, ", ")}}, "limits", {{"", "known"}}) +
         Line({{"unknown", Join(unknown, ", ")}}, "", {{"unknown: ", "unknown"}});
}

}  // namespace

std::string RenderHeader(const Context& context) {
  Context shown = context;
  if (const std::string hardware = DescribeHardware(context); !hardware.empty()) {
    const std::string reason = ValueOf(context, "backend_reason");
    shown["backend"] += ": " + hardware + (reason.empty() ? "" : " (" + reason + ")");
  }
  if (ValueOf(context, "torch_version") == "none") shown.erase("torch_version");
  return Line(shown, "rankbench", {{"", "rankbench_version"}}) +
         Line(shown, "backend", {{"", "backend"}}) +
         Line(shown, "ranks", {{"", "ranks"}, {"hosts ", "hosts"}, {"layout ", "layout"}}) +
         Line(shown, "CPU", {{"", "cpu_model"}}) +
         Line(shown, "GPU",
              {{"driver ", "driver_version"},
               {"PCIe generation ", "pcie_generation"},
               {"width ", "pcie_width"}}) +
         LineRatesLine(context) +
         Line(shown, "libraries",
              {{"", "mpi_version"},
               {"CUDA ", "cuda_version"},
               {"PyTorch ", "torch_version"},
               {"cuDNN ", "cudnn_version"}}) +
         Line(shown, "NCCL", {{"", "nccl_version"}, {"from ", "nccl_path"}}) +
         RenderNcclChoices(shown) + Line(shown, "not built", {{"", "not_built"}});
}

std::string RenderNcclChoices(const Context& context) {
  return Line(context, "NCCL used",
              {{"network ", "nccl_network"},
               {"transports ", "nccl_transports"},
               {"GPUDirect ", "nccl_gpudirect"}});
}

std::string DescribeHardware(const Context& context) {
  if (ValueOf(context, "backend") == "host") return "host memory, no GPU";
  const bool shared = ValueOf(context, "gpu_shared") == "true";
  return ValueOf(context, "gpu_name") + (shared ? ", shared by ranks: not a fabric" : "");
}

}  // namespace rankbench
