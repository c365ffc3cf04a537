#include "rankbench/common/report/header.h"

#include <fmt/format.h>

#include <initializer_list>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

struct Field {
  std::string_view prefix;
  std::string_view key;
};

void AddLine(const Context& context, std::string_view title, std::initializer_list<Field> fields,
             Facts& facts) {
  std::vector<std::string> parts;
  for (const Field& field : fields) {
    const std::string value = ValueOf(context, field.key);
    if (!value.empty()) parts.push_back(fmt::format("{}{}", field.prefix, value));
  }
  if (!parts.empty()) facts.lines.emplace_back(title, Join(parts, ", "));
}

// Those that the launch could derive, and then the names of the others.
void AddLineRates(const Context& context, Facts& facts) {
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
  if (known.empty()) return;
  facts.lines.emplace_back("limits", Join(known, ", "));
  if (!unknown.empty()) facts.lines.emplace_back("", "unknown: " + Join(unknown, ", "));
}

void AddNcclChoices(const Context& context, Facts& facts) {
  AddLine(context, "NCCL used",
          {{"network ", "nccl_network"},
           {"transports ", "nccl_transports"},
           {"GPUDirect ", "nccl_gpudirect"}},
          facts);
}

}  // namespace

Facts HeaderOf(const Context& context) {
  Context shown = context;
  if (const std::string hardware = DescribeHardware(context); !hardware.empty()) {
    const std::string reason = ValueOf(context, kBackendReasonKey);
    shown["backend"] += ": " + hardware + (reason.empty() ? "" : " (" + reason + ")");
  }
  if (ValueOf(context, "torch_version") == "none") shown.erase("torch_version");
  // The path matters where it is not the kernel driver's own library.
  if (ValueOf(context, "libcuda_version") == ValueOf(context, "driver_version")) {
    shown.erase("libcuda_path");
  }

  Facts facts;
  const auto add = [&](std::string_view title, std::initializer_list<Field> fields) {
    AddLine(shown, title, fields, facts);
  };
  add("rankbench", {{"", "rankbench_version"}});
  add("backend", {{"", "backend"}});
  add("ranks", {{"", "ranks"}, {"hosts ", "hosts"}, {"layout ", "layout"}});
  add("CPU", {{"", "cpu_model"}});
  add("GPU", {{"driver ", "driver_version"},
              {"libcuda ", "libcuda_version"},
              {"from ", "libcuda_path"},
              {"PCIe generation ", "pcie_generation"},
              {"width ", "pcie_width"}});
  AddLineRates(context, facts);
  add("libraries", {{"", "mpi_version"},
                    {"CUDA ", "cuda_version"},
                    {"cuBLAS ", "cublas_version"},
                    {"PyTorch ", "torch_version"},
                    {"cuDNN ", "cudnn_version"}});
  add("NCCL", {{"", "nccl_version"}, {"from ", "nccl_path"}});
  AddNcclChoices(context, facts);
  add("not built", {{"", "not_built"}});
  return facts;
}

Facts NcclChoicesOf(const Context& context) {
  Facts facts;
  AddNcclChoices(context, facts);
  return facts;
}

}  // namespace rankbench
