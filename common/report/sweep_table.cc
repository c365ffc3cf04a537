#include "rankbench/common/report/sweep_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/report/text_table.h"
#include "rankbench/common/result/name.h"
#include "rankbench/common/result/part_counter.h"

namespace rankbench {
namespace {

// The name says the first two; the others are left to the file.
constexpr auto kHiddenCounters = std::to_array<std::string_view>(
    {"bytes", "ranks", "p75_ms", "p90_ms", "rank_mean_ms", "rank_min_ms", "rank_spread"});

bool IsShown(std::string_view counter, const Name& name) {
  if (counter == kSlowestRank) return name.Number("ranks") != 1U;
  return !PartCounter::Parse(counter) && std::ranges::count(kHiddenCounters, counter) == 0;
}

// Rates first, then times, then the rest.
std::vector<std::string> ShownCounters(std::span<const Row> rows) {
  std::set<std::string> shown;
  for (const Row& row : rows) {
    const Name name = Name::Parse(row.name);
    for (const auto& [counter, value] : row.counters) {
      if (IsShown(counter, name)) shown.insert(counter);
    }
  }
  std::vector<std::string> ordered(shown.begin(), shown.end());
  std::ranges::stable_sort(ordered, {}, [](const std::string& counter) {
    return std::pair(!counter.ends_with("GBps"), !counter.ends_with("_ms"));
  });
  return ordered;
}

std::string Title(std::string counter) {
  if (counter.ends_with("_ms")) counter.resize(counter.size() - 3);
  if (counter.ends_with("GBps")) counter.replace(counter.size() - 4, 4, "GB/s");
  std::ranges::replace(counter, '_', ' ');
  return counter;
}

std::string Cell(const Row& row, const std::string& counter) {
  if (counter.ends_with("_ms")) return RenderMilliseconds(row, counter);
  if (counter.starts_with("slowest_") && row.counters.contains(counter)) {
    return fmt::format("{:.0f}", row.counters.at(counter));
  }
  return RenderCounter(row, counter);
}

std::string Variant(const Name& name) {
  std::vector<std::string> parts = name.variants;
  for (const auto& [key, value] : name.parameters) {
    if (key != "bytes" && key != "ranks") parts.push_back(fmt::format("{}:{}", key, value));
  }
  return Join(parts, "/");
}

// A line for each group and pair. Single ranks are many, and left to the findings.
void AddParts(const Row& row, TextTable& table) {
  std::map<std::pair<std::string, std::vector<int>>, std::vector<std::string>> parts;
  for (const auto& [name, value] : row.counters) {
    const auto counter = PartCounter::Parse(name);
    if (!counter || counter->kind == "rank") continue;
    parts[{counter->kind, counter->ids}].push_back(
        counter->metric == "ms" ? FormatSeconds(value / 1e3)
                                : FormatNumber(value) + ' ' + Title(counter->metric));
  }
  for (const auto& [part, figures] : parts) {
    const auto& [kind, ids] = part;
    table.Add({kind == "pair" ? fmt::format("  ranks {} and {}", ids[0], ids[1])
                              : fmt::format("  group {}", ids[0])},
              Join(figures, ", "));
  }
}

}  // namespace

std::string RenderSweepTable(std::span<const Row> rows) {
  const std::vector<std::string> counters = ShownCounters(rows);
  std::vector<TextTable::Column> columns = {
      {"variant", TextTable::Align::kLeft}, {"size"}, {"ranks"}, {"time"}, {"+/-"}};
  for (const std::string& counter : counters) columns.push_back({Title(counter)});

  TextTable table(columns);
  for (const Row& row : rows) {
    const Name name = Name::Parse(row.name);
    const auto bytes = name.Number("bytes");
    const auto ranks = name.Number("ranks");
    std::vector<std::string> cells = {Variant(name), bytes ? FormatBytes(*bytes) : "",
                                      ranks ? std::to_string(*ranks) : ""};
    if (row.status == Status::kMeasured) {
      cells.push_back(FormatSeconds(row.seconds));
      cells.push_back(row.variation ? fmt::format("{:.1f}%", *row.variation * 100) : "");
      for (const std::string& counter : counters) cells.push_back(Cell(row, counter));
    }
    table.Add(std::move(cells), RenderNote(row));
    AddParts(row, table);
  }
  return table.Render();
}

}  // namespace rankbench
