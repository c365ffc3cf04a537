#include "rankbench/common/report/scaling_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/report/text_table.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

constexpr auto kPercentiles = std::to_array<std::string_view>({"p50", "p75", "p90", "p95"});

bool HasOurName(const NamedRow& row) {
  const Name& name = row.parts;
  return name.variants().size() == 3 && name.Number("batch") && name.Number("ranks") &&
         (name.Number("size") || name.Number("sequence"));
}

// 'G' where each rank had a GPU of its own, else 'R'.
char UnitOf(const Context& context) {
  const bool gpus =
      ValueOf(context, "backend") == "cuda" && ValueOf(context, "gpu_shared") != "true";
  return gpus ? 'G' : 'R';
}

// How many of `ranks` each machine has, when the machines of `layout` are filled in turn. Empty if
// the layout cannot be read or is too small.
std::vector<std::size_t> RanksPerMachine(std::string_view layout, std::size_t ranks) {
  constexpr std::size_t kMostMachines = 1 << 20;
  std::vector<std::string_view> sizes = Split(layout, '+');
  if (const auto factors = Split(layout, 'x'); factors.size() == 2) {
    sizes.assign(std::min(ParseNumber<std::size_t>(factors[0]).value_or(0), kMostMachines),
                 factors[1]);
  }
  std::vector<std::size_t> used;
  for (const std::string_view size : sizes) {
    used.push_back(std::min(ParseNumber<std::size_t>(size).value_or(0), ranks));
    ranks -= used.back();
    if (ranks == 0) return used;
  }
  return {};
}

// "no ddp", "2M/8G", or for unequal machines "2M/8+4G".
std::string LayoutOf(const Name& name, const Context& context) {
  if (name.variants()[1] == "no_ddp") return "no ddp";
  const std::size_t ranks = *name.Number("ranks");
  const std::vector<std::size_t> each = RanksPerMachine(ValueOf(context, "layout"), ranks);
  if (each.empty()) return fmt::format("{}{}", ranks, UnitOf(context));
  const bool equal = std::ranges::count(each, each[0]) == std::ssize(each);
  const std::span shown = std::span(each).first(equal ? 1 : each.size());
  return fmt::format("{}M/{}{}", each.size(), fmt::join(shown, "+"), UnitOf(context));
}

std::string RenderSetting(const Context& context, const std::set<std::size_t>& bucket_sizes) {
  const bool on_host = ValueOf(context, "backend") == "host";
  std::vector<std::string> parts;
  const auto add = [&](std::string_view title, const std::string& value) {
    if (!value.empty()) parts.push_back(fmt::format("{} {}", title, Printable(value)));
  };
  add("PyTorch", ValueOf(context, "torch_version"));
  add("CUDA", ValueOf(context, "cuda_version"));
  add("NCCL", ValueOf(context, "nccl_version"));
  if (context.contains("backend")) {
    add("backend", ValueOf(context, "backend") + (on_host ? " (MPI)" : " (NCCL)"));
  }
  if (!bucket_sizes.empty()) {
    add("buckets of", fmt::format("{} MiB", fmt::join(bucket_sizes, " MiB / ")));
  }

  std::string text = Join(parts, ", ") + '\n';
  const std::string topology = ValueOf(context, "gpu_topology");
  for (const std::string_view line : Split(topology, '\n')) {
    if (!line.empty()) text += Printable(line) + '\n';
  }
  return text + fmt::format(
                    "M: machines, {} on each, ex/s: examples per second. Rates are per rank unless "
                    "total\n",
                    UnitOf(context) == 'G' ? "G: GPUs" : "R: ranks");
}

// What a step's rates count: images, or the tokens of sequences.
struct BatchShape {
  std::string text;
  double items = 0;
  std::string_view rate_title;
  std::string_view total_counter;
};

BatchShape BatchShapeOf(const Name& name) {
  const std::size_t size = *name.Number("batch");
  const auto examples = static_cast<double>(size);
  if (const auto length = name.Number("sequence")) {
    return {fmt::format("{} x {} tokens", size, *length), examples * static_cast<double>(*length),
            "tokens/s", "total_tokens_per_second"};
  }
  return {fmt::format("{0} x 3 x {1} x {1}", size, *name.Number("size")), examples, "ex/s",
          "total_examples_per_second"};
}

std::string RenderShare(std::optional<double> share) {
  return share ? fmt::format("{:.0f}%", *share * 100) : "";
}

std::optional<double> ShareOfPeak(const NamedRow& row, const FamilyInfo& family,
                                  const Context& context) {
  const auto rate = row.Counter("model_tflops");
  const auto limit = LimitOf(row.parts, family.Counter("model_tflops"), context);
  return rate && limit && limit->value ? std::optional(*rate / *limit->value) : std::nullopt;
}

void AppendResults(const Row& row, const BatchShape& batch, std::optional<double> share_of_peak,
                   std::vector<std::string>& cells) {
  for (const std::string_view percentile : kPercentiles) {
    const double seconds = row.Counter(fmt::format("{}_ms", percentile)).value_or(0) / 1e3;
    cells.push_back(seconds > 0 ? fmt::format("{:.5f}", seconds) : "");
    cells.push_back(seconds > 0 ? FormatNumber(batch.items / seconds) : "");
  }
  const auto peak = row.Counter("peak_memory_bytes");
  cells.push_back(RenderCounter(row, batch.total_counter));
  cells.push_back(RenderCounter(row, "model_tflops"));
  cells.push_back(RenderShare(share_of_peak));
  cells.push_back(RenderShare(row.Counter("scaling_efficiency")));
  cells.push_back(RenderMilliseconds(row, "exposed_comm_ms"));
  cells.push_back(peak ? FormatNumber(*peak / kGiB) + " GiB" : "");
  cells.push_back(RenderVariation(row));
}

TextTable EmptyTable(std::string_view rate_title) {
  std::vector<TextTable::Column> columns = {{"layout", TextTable::Align::kLeft}, {"bucket"}};
  for (const std::string_view percentile : kPercentiles) {
    columns.insert(columns.end(),
                   {{fmt::format("{} s/step", percentile)}, {std::string(rate_title)}});
  }
  columns.insert(columns.end(), {{fmt::format("total {}", rate_title)},
                                 {"TFLOP/s"},
                                 {"of bf16 peak"},
                                 {"scaling"},
                                 {"exposed comm"},
                                 {"peak memory"},
                                 {"+/-"}});
  return TextTable(columns);
}

}  // namespace

std::optional<std::string> RenderScalingTables(std::span<const NamedRow> rows,
                                               const FamilyInfo& family, const Context& context) {
  if (!std::ranges::all_of(rows, HasOurName)) return std::nullopt;
  std::set<std::size_t> bucket_sizes;
  for (const NamedRow& row : rows) {
    if (const auto size = row.parts.Number("bucket_mb")) bucket_sizes.insert(*size);
  }

  std::vector<std::string> titles;
  std::map<std::string, TextTable> tables;
  for (const NamedRow& row : rows) {
    const Name& name = row.parts;
    const BatchShape batch = BatchShapeOf(name);
    const std::string title =
        fmt::format("{}, {}, batches of {}", name.variants()[0], name.variants()[2], batch.text);
    const auto [table, is_new] = tables.try_emplace(title, EmptyTable(batch.rate_title));
    if (is_new) titles.push_back(title);

    const auto bucket_mb = bucket_sizes.size() > 1 ? name.Number("bucket_mb") : std::nullopt;
    std::vector<std::string> cells = {LayoutOf(name, context),
                                      bucket_mb ? fmt::format("{} MiB", *bucket_mb) : ""};
    if (row.status == Status::kMeasured) {
      AppendResults(row, batch, ShareOfPeak(row, family, context), cells);
    }
    table->second.Add(std::move(cells), RenderNote(row));
  }

  std::string text = RenderSetting(context, bucket_sizes);
  for (const std::string& title : titles) {
    text += '\n' + Printable(title) + '\n' + tables.at(title).Render();
  }
  return text;
}

}  // namespace rankbench
