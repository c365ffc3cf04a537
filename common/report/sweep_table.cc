#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <set>
#include <tuple>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/result/choice.h"
#include "rankbench/common/result/known_families.h"
#include "rankbench/common/result/part_counter.h"

namespace rankbench {
namespace {

// The name or the label says the first three; the others are left to the file.
constexpr auto kHiddenCounters =
    std::to_array<std::string_view>({"bytes", "ranks", kNoWork, "p75_ms", "p90_ms", "rank_mean_ms",
                                     "rank_min_ms", "rank_spread", kTurnGroup});

bool IsShown(std::string_view counter, const Name& name) {
  if (counter == kSlowestRank) return name.Number("ranks") != 1U;
  return !PartCounter::Parse(counter) && std::ranges::count(kHiddenCounters, counter) == 0;
}

// Headlines first, then other rates, then times, then the rest.
std::vector<CounterInfo> ShownCounters(std::span<const Row> rows, const FamilyInfo& family) {
  std::set<std::string> shown;
  for (const Row& row : rows) {
    for (const auto& [counter, value] : row.counters) {
      if (IsShown(counter, row.name)) shown.insert(counter);
    }
  }
  std::vector<CounterInfo> ordered;
  ordered.reserve(shown.size());
  for (const std::string& counter : shown) ordered.push_back(family.Counter(counter));
  std::ranges::stable_sort(ordered, {}, [](const CounterInfo& counter) {
    return std::tuple(!counter.headline, counter.better != Better::kHigher, counter.unit != "ms");
  });
  return ordered;
}

// The counter of State::SetBytesProcessed, whose values are too long to read.
constexpr std::string_view kBytesPerSecond = "bytes_per_second";

std::string Title(const CounterInfo& counter) {
  if (counter.name == kBytesPerSecond) return "GB/s";
  if (counter.unit == "ms") return counter.title;
  return std::string(Trim(counter.title + ' ' + counter.unit));
}

std::string Cell(const Row& row, const CounterInfo& counter) {
  if (counter.unit == "ms") return RenderMilliseconds(row, counter.name);
  const bool is_whole = counter.whole || counter.name == kSlowestRank || counter.name == kChannels;
  if (is_whole && row.Counter(counter.name)) {
    return fmt::format("{:.0f}", *row.Counter(counter.name));
  }
  if (counter.name == kBytesPerSecond && row.Counter(kBytesPerSecond)) {
    return FormatNumber(*row.Counter(kBytesPerSecond) / 1e9);
  }
  return RenderCounter(row, counter.name);
}

std::string LabelOf(const PartCounter& part, bool directed) {
  if (part.kind != "pair") return fmt::format("  group {}", part.ids[0]);
  return fmt::format("  ranks {} {} {}", part.ids[0], directed ? "to" : "and", part.ids[1]);
}

// A line for each group and pair, or of many for the worst few. Single ranks are left to the
// findings.
void AddParts(const Row& row, const FamilyInfo& family, Table& table) {
  constexpr std::size_t kMostParts = 16;
  constexpr std::size_t kWorstParts = 3;
  struct Part {
    std::string label;
    std::vector<std::string> figures;
    double merit = 0;  // Its first figure, with the sign that makes a larger one better.
  };
  std::map<std::pair<std::string, std::vector<int>>, Part> by_id;
  for (const auto& [name, value] : row.counters) {
    const auto counter = PartCounter::Parse(name);
    if (!counter || counter->kind == "rank") continue;
    const CounterInfo info = family.Counter(counter->metric);
    const std::string what = info.headline       ? Title(info)
                             : info.unit.empty() ? info.title
                                                 : info.unit;
    Part& part = by_id[{counter->kind, counter->ids}];
    if (part.figures.empty()) {
      part.label = LabelOf(*counter, info.directed);
      part.merit = info.better == Better::kHigher ? value : -value;
    }
    part.figures.push_back(info.unit == "ms" ? FormatSeconds(value / 1e3)
                                             : FormatNumber(value) + ' ' + what);
    if (counter->metric == kAloneRate) part.figures.back() += " alone";
  }
  std::vector<Part> parts;
  parts.reserve(by_id.size());
  for (auto& [id, part] : by_id) parts.push_back(std::move(part));
  if (parts.size() > kMostParts) {
    std::ranges::stable_sort(parts, {}, &Part::merit);
    parts[kWorstParts] = {
        fmt::format("  {} more", parts.size() - kWorstParts),
        {"from " + parts[kWorstParts].figures.front() + " to " + parts.back().figures.front()}};
    parts.resize(kWorstParts + 1);
  }
  for (const Part& part : parts) table.rows.push_back({{part.label}, Join(part.figures, ", ")});
}

}  // namespace

Table SweepTable(const FamilyRows& input) {
  const std::vector<CounterInfo> counters = ShownCounters(input.rows, input.family);
  Table table{.columns = {{"variant", kLeft}, {"size"}, {"ranks"}, {"time"}, {"+/-"}}, .keys = 3};
  for (const CounterInfo& counter : counters) {
    table.columns.insert(table.columns.end(), {{Title(counter)}, {"of limit"}});
  }
  for (const Row& row : input.rows) {
    const Name& name = row.name;
    const auto bytes = name.Number("bytes");
    const auto ranks = name.Number("ranks");
    std::vector<std::string> cells = {RenderVariant(name), bytes ? FormatBytes(*bytes) : "",
                                      ranks ? std::to_string(*ranks) : ""};
    if (row.status == Status::kMeasured) {
      cells.push_back(FormatSeconds(row.seconds));
      cells.push_back(RenderVariation(row));
      for (const CounterInfo& counter : counters) {
        const auto [share, limit] = RenderShareOfLimit(row, counter, input.context);
        cells.insert(cells.end(), {Cell(row, counter), share + limit});
      }
    }
    table.rows.push_back({std::move(cells), RenderNote(row)});
    AddParts(row, input.family, table);
  }
  return table;
}

}  // namespace rankbench
