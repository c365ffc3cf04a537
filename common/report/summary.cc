#include "rankbench/common/report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/modes_table.h"
#include "rankbench/common/report/narrow_table.h"
#include "rankbench/common/report/scaling_table.h"
#include "rankbench/common/report/sweep_table.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// A screen has 24 lines. The counts take two of them, and the shell's prompt one.
constexpr std::ptrdiff_t kMostSummaryLines = 21;

struct Peak {
  std::string family;
  std::string value;
  std::string share;
  std::string row;
};

// What the other three columns leave of a line. A longer name is given without its parameters.
constexpr std::size_t kMostRowColumns = 44;

std::string RenderRow(const Name& name) {
  const auto bytes = name.Number("bytes");
  const std::string row = RenderVariant(name) + ' ' + (bytes ? FormatBytes(*bytes) : "");
  return row.size() > kMostRowColumns ? Join(name.variants(), "/") : std::string(Trim(row));
}

// The best value of a headline counter, by preference one that has a limit. A file does not keep
// the order of the counters, so among equals the name decides.
std::optional<Peak> PeakOf(std::span<const Row> rows, const FamilyInfo& family,
                           const Context& context) {
  std::vector<CounterInfo> counters = family.counters;
  std::ranges::sort(counters, {}, [](const CounterInfo& counter) {
    return std::pair(counter.limits.empty(), counter.name);
  });
  for (const CounterInfo& described : counters) {
    if (!described.headline) continue;
    const CounterInfo counter = family.Counter(described.name);
    const auto merit = [&](const Row& row) {
      const auto value = row.status == Status::kMeasured ? row.Counter(counter.name) : std::nullopt;
      return value && counter.better == Better::kLower ? std::optional(-*value) : value;
    };
    const Row& best = *std::ranges::max_element(rows, {}, merit);
    if (!merit(best)) continue;

    // Where two headlines have one unit, as algbw and busbw do, the unit does not say which it is.
    const auto is_rival = [&](const CounterInfo& other) {
      return other.headline && other.name != counter.name && other.unit == counter.unit &&
             best.Counter(other.name);
    };
    const bool is_named = counter.unit.empty() || std::ranges::any_of(family.counters, is_rival);
    const std::string value = RenderCounter(best, counter.name) + ' ' + counter.unit;
    return Peak{best.name.family(), (is_named ? counter.title + ' ' : "") + value,
                RenderShareOfLimit(best, counter, context), RenderRow(best.name)};
  }
  return std::nullopt;
}

// For a family whose answer is a time, such as that of a replayed step.
std::vector<Peak> TimesOf(std::span<const Row> rows) {
  constexpr std::size_t kMostListed = 2;
  std::vector<const Row*> timed;
  for (const Row& row : rows) {
    if (row.status == Status::kMeasured && !IsOnlyLocal(row)) timed.push_back(&row);
  }
  const bool lists_all = timed.size() <= kMostListed;
  if (!lists_all) timed = {std::ranges::max(timed, {}, &Row::seconds)};
  std::vector<Peak> times;
  times.reserve(timed.size());
  for (const Row* row : timed) {
    const std::string time = (lists_all ? "" : "longest ") + FormatSeconds(row->seconds);
    times.push_back({row->name.family(), time, "", RenderRow(row->name)});
  }
  return times;
}

std::string RenderPeaks(const std::vector<Peak>& peaks) {
  if (peaks.empty()) return "";
  constexpr auto kLeftAligned = TextTable::Align::kLeft;
  NarrowTable table({{"family", kLeftAligned}, {"peak"}, {"of limit"}, {"at", kLeftAligned}});
  for (const Peak& peak : peaks) table.Add({peak.family, peak.value, peak.share, peak.row});
  return table.Render();
}

// In half the lines, without the limits themselves. Only a family with two lines names its rows.
std::string RenderPeaksSideBySide(const std::vector<Peak>& peaks) {
  const TextTable::Column family = {"family", TextTable::Align::kLeft};
  NarrowTable table({family, {"peak"}, {"of limit"}, family, {"peak"}, {"of limit"}});
  const std::size_t half = (peaks.size() + 1) / 2;
  for (std::size_t line = 0; line < half; ++line) {
    std::vector<std::string> cells;
    for (std::size_t i = line; i < peaks.size(); i += half) {
      const Peak& peak = peaks[i];
      const bool is_alone = std::ranges::count(peaks, peak.family, &Peak::family) == 1;
      const std::string variant = is_alone ? "" : '/' + peak.row.substr(0, peak.row.find('/'));
      cells.insert(cells.end(),
                   {peak.family + variant, peak.value, peak.share.substr(0, peak.share.find(' '))});
    }
    table.Add(std::move(cells));
  }
  return table.Render();
}

bool AnyIs(std::span<const Row> rows, Status status) {
  return std::ranges::count(rows, status, &Row::status) > 0;
}

std::string_view WhyNoFigure(std::span<const Row> rows) {
  if (!AnyIs(rows, Status::kMeasured)) return "Skipped";
  return std::ranges::all_of(rows, IsOnlyLocal) ? "Only local copies on one rank"
                                                : "Only in the tables";
}

}  // namespace

std::string RenderSummary(std::span<const Row> rows, const Context& context,
                          const Families& families) {
  std::vector<Peak> peaks;
  std::string answers;
  std::map<std::string_view, std::vector<std::string>> remarks;
  for (const std::vector<Row>& members : SplitByFamily(rows)) {
    const std::string& name = members.front().name.family();
    const FamilyInfo family = InfoOf(name, families);
    const bool has_failed = AnyIs(members, Status::kFailed);
    if (has_failed) remarks["FAILED rows in"].push_back(name);
    if (family.reference) continue;
    if (family.table == TableLayout::kModes) answers += SummarizeModes(members, context);
    const std::string steps =
        family.table == TableLayout::kScaling ? SummarizeScaling(members, family, context) : "";
    // Another program's file may have hundreds of families, and describes none.
    const std::vector<Peak> times =
        families.contains(name) ? TimesOf(members) : std::vector<Peak>();
    if (!steps.empty()) {
      answers += steps;
    } else if (const std::optional<Peak> peak = PeakOf(members, family, context)) {
      peaks.push_back(*peak);
    } else if (!times.empty()) {
      peaks.insert(peaks.end(), times.begin(), times.end());
    } else if (!has_failed) {
      remarks[WhyNoFigure(members)].push_back(name);
    }
  }
  if (peaks.empty() && answers.empty()) return "";

  for (const auto& [remark, names] : remarks) {
    answers += WrapLines(fmt::format("  {}: {}\n", remark, Printable(Join(names, ", "))));
  }
  const std::string hardware = DescribeHardware(context);
  const std::string title =
      hardware.empty() ? "Summary\n" : fmt::format("Summary ({})\n", Printable(hardware));
  std::string text = title + RenderPeaks(peaks) + answers;
  if (peaks.size() > 1 && std::ranges::count(text, '\n') > kMostSummaryLines) {
    text = title + RenderPeaksSideBySide(peaks) + answers;
  }
  return '\n' + text;
}

std::string RenderCounts(std::span<const Row> rows) {
  const auto count = [&](Status status) { return std::ranges::count(rows, status, &Row::status); };
  return fmt::format("{} measured, {} skipped, {} failed.", count(Status::kMeasured),
                     count(Status::kSkipped), count(Status::kFailed));
}

}  // namespace rankbench
