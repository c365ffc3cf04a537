#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/report/tables.h"

namespace rankbench {
namespace {

constexpr auto kPercentiles = std::to_array<std::string_view>({"p50", "p75", "p90", "p95"});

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

// "2M/8G", for unequal machines "2M/8+4G", and for the baseline its name.
std::string LayoutOf(const Row& row, const FamilyRows& input) {
  if (std::string mode = input.ModeOf(row); mode == input.family.layout.baseline) {
    std::ranges::replace(mode, '_', ' ');
    return mode;
  }
  const Context& context = input.context;
  const std::size_t ranks = *row.name.Number("ranks");
  const std::vector<std::size_t> each = RanksPerMachine(ValueOf(context, "layout"), ranks);
  if (each.empty()) return fmt::format("{}{}", ranks, UnitOf(context));
  const bool equal = std::ranges::count(each, each[0]) == std::ssize(each);
  const std::span shown = std::span(each).first(equal ? 1 : each.size());
  return fmt::format("{}M/{}{}", each.size(), fmt::join(shown, "+"), UnitOf(context));
}

// "25 MiB", or empty for a row without the family's setting.
std::string SettingOf(const Row& row, const TableInfo::Setting& setting) {
  const auto value = row.name.Number(setting.parameter);
  return value ? fmt::format("{} {}", *value, setting.unit) : "";
}

// What the steps ran on. `settings` are the values of the family's setting.
Blocks Preamble(const FamilyRows& input, const std::vector<std::string>& settings) {
  const Context& context = input.context;
  const bool on_host = ValueOf(context, "backend") == "host";
  std::vector<std::string> parts;
  const auto add = [&](std::string_view title, const std::string& value) {
    if (!value.empty()) parts.push_back(fmt::format("{} {}", title, value));
  };
  add("PyTorch", ValueOf(context, "torch_version"));
  add("CUDA", ValueOf(context, "cuda_version"));
  add("NCCL", ValueOf(context, "nccl_version"));
  if (context.contains("backend")) {
    add("backend", ValueOf(context, "backend") + (on_host ? " (MPI)" : " (NCCL)"));
  }
  add(input.family.layout.setting.title + "s of", Join(settings, " / "));
  Blocks blocks = {Paragraph{Join(parts, ", ")}};
  std::string matrix;
  const std::string topology = ValueOf(context, "gpu_topology");
  for (const std::string_view line : Split(topology, '\n')) {
    if (!line.empty()) matrix.append(line).append("\n");
  }
  if (!matrix.empty()) blocks.emplace_back(Verbatim{matrix});
  blocks.emplace_back(Paragraph{
      fmt::format("M: machines, {} on each, {}. Rates are per rank unless total",
                  UnitOf(context) == 'G' ? "G: GPUs" : "R: ranks", input.family.layout.legend)});
  return blocks;
}

// The rows that differ only in their ranks, their mode and the family's setting.
struct Steps {
  const TableInfo::Workload* workload = nullptr;
  std::string title;
  double items = 1;  // That one rank works on in a step.
  std::vector<const Row*> rows;
};

// Empty unless every row has ranks, and fits one of the family's workloads.
std::vector<Steps> StepsOf(const FamilyRows& input) {
  const TableInfo& layout = input.family.layout;
  const auto has_ranks = [](const Row& row) { return row.name.Number("ranks").has_value(); };
  if (!input.HasVariants() || !std::ranges::all_of(input.rows, has_ranks)) return {};
  std::vector<Steps> all;
  for (RowGroup& group :
       GroupAlong(input.rows, {{"ranks"}, layout.Axis(layout.mode), {layout.setting.parameter}})) {
    const Name& name = group.rows.front()->name;
    const auto workload = std::ranges::find_if(layout.workloads, [&](const auto& candidate) {
      return input.Fill(candidate.title, name).has_value();
    });
    if (workload == layout.workloads.end()) return {};
    all.push_back({&*workload, *input.Fill(workload->title, name), 1, std::move(group.rows)});
    for (const std::string& factor : workload->factors) {
      all.back().items *= static_cast<double>(name.Number(factor).value_or(0));
    }
  }
  return all;
}

// A table whose lines the layout and the setting name.
class StepTable {
 public:
  StepTable(const FamilyRows& input, bool with_setting)
      : input_(input), with_setting_(with_setting) {}

  Table Percentiles(const Steps& steps) const {
    Table table = Empty();
    for (const std::string_view percentile : kPercentiles) {
      table.columns.insert(table.columns.end(),
                           {{fmt::format("{} s/step", percentile)}, {steps.workload->unit}});
    }
    for (const Row* row : steps.rows) {
      std::vector<std::string> cells = Keys(*row);
      for (const std::string_view percentile : kPercentiles) {
        if (row->status != Status::kMeasured) break;
        const double seconds = row->Counter(fmt::format("{}_ms", percentile)).value_or(0) / 1e3;
        cells.push_back(seconds > 0 ? fmt::format("{:.5f}", seconds) : "");
        cells.push_back(seconds > 0 ? FormatNumber(steps.items / seconds) : "");
      }
      table.rows.push_back({std::move(cells), RenderNote(*row)});
    }
    return table;
  }

  Table Totals(const Steps& steps) const {
    std::vector<TableInfo::Column> columns = input_.family.layout.columns;
    columns.insert(columns.begin(), {"total " + steps.workload->unit, steps.workload->total});
    Table table = Empty();
    for (const TableInfo::Column& column : columns) table.columns.push_back({column.title});
    table.columns.push_back({"+/-"});
    for (const Row* row : steps.rows) {
      if (row->status != Status::kMeasured) continue;
      std::vector<std::string> cells = Keys(*row);
      for (const TableInfo::Column& column : columns) cells.push_back(input_.Cell(*row, column));
      cells.push_back(RenderVariation(*row));
      table.rows.push_back({std::move(cells)});
    }
    return table;
  }

 private:
  Table Empty() const {
    return {.columns = {{"layout", kLeft}, {input_.family.layout.setting.title}}, .keys = 2};
  }

  std::vector<std::string> Keys(const Row& row) const {
    return {LayoutOf(row, input_),
            with_setting_ ? SettingOf(row, input_.family.layout.setting) : ""};
  }

  const FamilyRows& input_;
  bool with_setting_;
};

}  // namespace

Blocks ScalingTables(const FamilyRows& input) {
  const std::vector<Steps> all = StepsOf(input);
  if (all.empty()) return {};
  const TableInfo::Setting& setting = input.family.layout.setting;
  std::map<std::size_t, std::string> by_value;
  for (const Row& row : input.rows) {
    if (const auto value = row.name.Number(setting.parameter)) {
      by_value[*value] = SettingOf(row, setting);
    }
  }
  std::vector<std::string> settings;
  settings.reserve(by_value.size());
  for (const auto& [value, text] : by_value) settings.push_back(text);

  const StepTable tables(input, /*with_setting=*/settings.size() > 1);
  Blocks blocks = Preamble(input, settings);
  for (const Steps& steps : all) {
    blocks.insert(blocks.end(), {Heading{steps.title}, tables.Percentiles(steps)});
    if (Table totals = tables.Totals(steps); !totals.rows.empty()) {
      blocks.emplace_back(std::move(totals));
    }
  }
  return blocks;
}

std::optional<Table> ScalingSummary(FamilyRows input) {
  if (StepsOf(input).empty()) return std::nullopt;
  Table table{.columns = {{input.rows.front().name.family(), kLeft},
                          {"layout"},
                          {"step"},
                          {"total"},
                          {"scaling"},
                          {"of peak"}},
              .keys = 1};
  const TableInfo& layout = input.family.layout;
  const auto peak =
      std::ranges::find(layout.columns, TableInfo::Form::kOfLimit, &TableInfo::Column::form);
  const TableInfo::Column scaling = {"", "scaling_efficiency", TableInfo::Form::kPercent};
  std::erase_if(input.rows, [](const Row& row) { return row.status != Status::kMeasured; });
  for (const Steps& steps : StepsOf(input)) {
    const Row& row = *std::ranges::max(steps.rows, {}, [&](const Row* one) {
      return std::tuple(one->name.Number("ranks"), input.ModeOf(*one) != layout.baseline,
                        -one->seconds);
    });
    const std::string total = RenderCounter(row, steps.workload->total);
    table.rows.push_back({{steps.title, LayoutOf(row, input), FormatSeconds(row.seconds),
                           total.empty() ? "" : fmt::format("{} {}", total, steps.workload->unit),
                           row.name.Number("ranks") == 1U ? "" : input.Cell(row, scaling),
                           peak == layout.columns.end() ? "" : input.Cell(row, *peak)}});
  }
  return table.rows.empty() ? std::nullopt : std::optional(std::move(table));
}

}  // namespace rankbench
