#include "rankbench/common/report/scaling_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/narrow_table.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/result/line_rates.h"
#include "rankbench/common/result/row.h"

namespace rankbench {
namespace {

constexpr auto kPercentiles = std::to_array<std::string_view>({"p50", "p75", "p90", "p95"});

bool HasOurName(const Row& row) {
  const Name& name = row.name;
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

std::optional<double> ShareOfPeak(const Row& row, const FamilyInfo& family,
                                  const Context& context) {
  const auto rate = row.Counter("model_tflops");
  const auto limit = LimitOf(row.name, family.Counter("model_tflops"), context);
  return rate && limit && limit->value ? std::optional(*rate / *limit->value) : std::nullopt;
}

// The rows of one model, mode and input.
struct Workload {
  std::string title;
  BatchShape batch;
  std::vector<const Row*> rows;
};

std::vector<Workload> WorkloadsOf(std::span<const Row> rows) {
  std::vector<Workload> all;
  for (const Row& row : rows) {
    const Name& name = row.name;
    const BatchShape batch = BatchShapeOf(name);
    const std::string title =
        fmt::format("{}, {}, batches of {}", name.variants()[0], name.variants()[2], batch.text);
    auto found = std::ranges::find(all, title, &Workload::title);
    if (found == all.end()) found = all.insert(found, {title, batch});
    found->rows.push_back(&row);
  }
  return all;
}

std::vector<std::string> KeyCells(const Name& name, bool with_bucket, const Context& context) {
  const auto bucket_mb = with_bucket ? name.Number("bucket_mb") : std::nullopt;
  return {LayoutOf(name, context), bucket_mb ? fmt::format("{} MiB", *bucket_mb) : ""};
}

std::string RenderPercentiles(const Workload& workload, bool with_bucket, const Context& context) {
  std::vector<TextTable::Column> columns = {{"layout", TextTable::Align::kLeft}, {"bucket"}};
  for (const std::string_view percentile : kPercentiles) {
    columns.insert(columns.end(), {{fmt::format("{} s/step", percentile)},
                                   {std::string(workload.batch.rate_title)}});
  }
  NarrowTable table(columns, /*keys=*/2);
  for (const Row* row : workload.rows) {
    std::vector<std::string> cells = KeyCells(row->name, with_bucket, context);
    for (const std::string_view percentile : kPercentiles) {
      if (row->status != Status::kMeasured) break;
      const double seconds = row->Counter(fmt::format("{}_ms", percentile)).value_or(0) / 1e3;
      cells.push_back(seconds > 0 ? fmt::format("{:.5f}", seconds) : "");
      cells.push_back(seconds > 0 ? FormatNumber(workload.batch.items / seconds) : "");
    }
    table.Add(std::move(cells), RenderNote(*row));
  }
  return table.Render();
}

std::string RenderTotals(const Workload& workload, bool with_bucket, const FamilyInfo& family,
                         const Context& context) {
  if (std::ranges::count(workload.rows, Status::kMeasured, &Row::status) == 0) return "";
  NarrowTable table({{"layout", TextTable::Align::kLeft},
                     {"bucket"},
                     {fmt::format("total {}", workload.batch.rate_title)},
                     {"TFLOP/s"},
                     {"of bf16 peak"},
                     {"scaling"},
                     {"exposed comm"},
                     {"peak memory"},
                     {"+/-"}},
                    /*keys=*/2);
  for (const Row* row : workload.rows) {
    if (row->status != Status::kMeasured) continue;
    std::vector<std::string> cells = KeyCells(row->name, with_bucket, context);
    const auto peak = row->Counter("peak_memory_bytes");
    cells.insert(
        cells.end(),
        {RenderCounter(*row, workload.batch.total_counter), RenderCounter(*row, "model_tflops"),
         RenderShare(ShareOfPeak(*row, family, context)),
         RenderShare(row->Counter("scaling_efficiency")),
         RenderMilliseconds(*row, "exposed_comm_ms"),
         peak ? FormatNumber(*peak / kGiB) + " GiB" : "", RenderVariation(*row)});
    table.Add(std::move(cells));
  }
  return table.Render();
}

}  // namespace

std::optional<std::string> RenderScalingTables(std::span<const Row> rows, const FamilyInfo& family,
                                               const Context& context) {
  if (!std::ranges::all_of(rows, HasOurName)) return std::nullopt;
  std::set<std::size_t> bucket_sizes;
  for (const Row& row : rows) {
    if (const auto size = row.name.Number("bucket_mb")) bucket_sizes.insert(*size);
  }

  const bool with_bucket = bucket_sizes.size() > 1;
  std::string text = RenderSetting(context, bucket_sizes);
  for (const Workload& workload : WorkloadsOf(rows)) {
    text += '\n' + Printable(workload.title) + '\n' +
            RenderPercentiles(workload, with_bucket, context) +
            RenderTotals(workload, with_bucket, family, context);
  }
  return text;
}

std::string SummarizeScaling(std::span<const Row> rows, const FamilyInfo& family,
                             const Context& context) {
  std::vector<Row> measured(rows.begin(), rows.end());
  std::erase_if(measured, [](const Row& row) { return row.status != Status::kMeasured; });
  if (measured.empty() || !std::ranges::all_of(rows, HasOurName)) return "";
  NarrowTable table({{rows.front().name.family(), TextTable::Align::kLeft},
                     {"layout"},
                     {"step"},
                     {"total"},
                     {"scaling"},
                     {"of peak"}});
  for (const Workload& workload : WorkloadsOf(measured)) {
    const Row& row = *std::ranges::max(workload.rows, {}, [](const Row* one) {
      return std::tuple(one->name.Number("ranks"), one->name.variants()[1] != "no_ddp",
                        -one->seconds);
    });
    const std::string total = RenderCounter(row, workload.batch.total_counter);
    const bool is_alone = row.name.Number("ranks") == 1U;
    table.Add({workload.title, LayoutOf(row.name, context), FormatSeconds(row.seconds),
               total.empty() ? "" : fmt::format("{} {}", total, workload.batch.rate_title),
               is_alone ? "" : RenderShare(row.Counter("scaling_efficiency")),
               RenderShare(ShareOfPeak(row, family, context))});
  }
  return table.Render();
}

}  // namespace rankbench
