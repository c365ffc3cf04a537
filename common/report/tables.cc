#include "rankbench/common/report/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/calls_table.h"
#include "rankbench/common/report/choice_table.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/modes_table.h"
#include "rankbench/common/report/narrow_table.h"
#include "rankbench/common/report/scaling_table.h"
#include "rankbench/common/report/sweep_table.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

std::string RenderFamily(std::span<const Row> rows, const FamilyInfo& family,
                         const Context& context) {
  std::optional<std::string> tables;
  if (family.table == TableLayout::kScaling) tables = RenderScalingTables(rows, family, context);
  if (family.table == TableLayout::kModes) tables = RenderModesTables(rows, context);
  if (family.table == TableLayout::kCalls) {
    return RenderSweepTable(WithoutCalls(rows), family, context) + RenderCallsTables(rows, family);
  }
  return tables ? *tables + RenderChoiceTables(rows, context)
                : RenderSweepTable(rows, family, context);
}

// Takes the rows that fold out of `rows`, and returns a line for each note among them.
std::string Fold(std::vector<Row>& rows, const FamilyInfo& family, Folding folding) {
  // The other layouts set rows side by side, where a gap needs its reason.
  const bool may_fold = family.table == TableLayout::kSweep ||
                        std::ranges::count(rows, Status::kMeasured, &Row::status) == 0;
  if (folding == Folding::kNone || !may_fold) return "";
  const auto folds = [&](const Row& row) {
    return row.status == Status::kSkipped ||
           (folding == Folding::kSkippedAndLocal && IsOnlyLocal(row));
  };
  std::map<std::string, std::vector<double>> seconds_by_note;
  for (const Row& row : rows) {
    if (folds(row)) seconds_by_note[RenderNote(row)].push_back(row.seconds);
  }
  std::erase_if(seconds_by_note, [](const auto& entry) { return entry.second.size() < 2; });
  std::erase_if(rows, [&](const Row& row) {
    return folds(row) && seconds_by_note.contains(RenderNote(row));
  });

  std::string lines;
  for (const auto& [note, seconds] : seconds_by_note) {
    const auto [least, most] = std::ranges::minmax(seconds);
    const std::string times =
        least > 0 ? fmt::format(" of {} to {},", FormatSeconds(least), FormatSeconds(most)) : "";
    lines += fmt::format("  {} rows{} {}\n", seconds.size(), times, Printable(note));
  }
  return WrapLines(lines);
}

}  // namespace

bool IsOnlyLocal(const Row& row) {
  return row.status == Status::kMeasured &&
         (row.note == kLocalCopyLabel || row.note == kNoWorkLabel);
}

std::vector<std::vector<Row>> SplitByFamily(std::span<const Row> rows) {
  std::vector<std::vector<Row>> families;
  std::map<std::string_view, std::size_t> places;
  for (const Row& row : rows) {
    const auto [place, is_new] = places.try_emplace(row.name.family(), families.size());
    if (is_new) families.emplace_back();
    families[place->second].push_back(row);
  }
  return families;
}

std::string RenderTables(std::span<const Row> rows, const Context& context,
                         const Families& families, Folding folding) {
  const std::string hardware = DescribeHardware(context);
  std::string text;
  for (std::vector<Row>& members : SplitByFamily(rows)) {
    const std::string name = members.front().name.family();
    text += '\n' + Printable(name);
    if (!hardware.empty()) text += " (" + Printable(hardware) + ")";
    const FamilyInfo family = InfoOf(name, families);
    const std::string folded = Fold(members, family, folding);
    text += '\n' + (members.empty() ? "" : RenderFamily(members, family, context)) + folded;
  }
  return text;
}

std::string RenderTimeline(const Timeline& timeline) {
  if (timeline.seconds.empty()) return "";
  constexpr auto kLeftAligned = TextTable::Align::kLeft;
  NarrowTable table(
      {{"", kLeftAligned}, {"unit", kLeftAligned}, {"first"}, {"last"}, {"least"}, {"most"}});
  for (const Timeline::Series& series : timeline.series) {
    std::vector<double> values = series.values;
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) continue;
    const auto [least, most] = std::ranges::minmax(values);
    table.Add({series.name, series.unit, FormatNumber(values.front()), FormatNumber(values.back()),
               FormatNumber(least), FormatNumber(most)});
  }
  return fmt::format("\nBurn-in of {:.0f} s; the tables above are of its last round\n{}",
                     timeline.seconds.back(), table.Render());
}

std::vector<std::string> ListFindings(std::span<const Finding> findings) {
  constexpr std::size_t kMostOfAKind = 16;
  std::map<std::string_view, std::size_t> total;
  for (const Finding& finding : findings) ++total[finding.kind];
  std::map<std::string_view, std::size_t> seen;
  std::vector<std::string> lines;
  for (const Finding& finding : findings) {
    // Release 0.1.0 gave no kinds, and cut its lists short itself.
    const std::size_t before = finding.kind.empty() ? 0 : seen[finding.kind]++;
    if (before < kMostOfAKind) lines.push_back(finding.text);
    if (before == kMostOfAKind) {
      lines.push_back(fmt::format("and {} more like these", total[finding.kind] - before));
    }
  }
  return lines;
}

std::string RenderNote(const Row& row) {
  if (row.status == Status::kSkipped) return "skipped: " + row.note;
  if (row.status == Status::kFailed) return "FAILED: " + row.note;
  return row.note;
}

std::string RenderCounter(const Row& row, std::string_view name) {
  const auto value = row.Counter(name);
  return value ? FormatNumber(*value) : "";
}

std::string RenderMilliseconds(const Row& row, std::string_view name) {
  const auto value = row.Counter(name);
  return value ? FormatSeconds(*value / 1e3) : "";
}

std::string RenderVariation(const Row& row) {
  return row.variation ? fmt::format("{:.1f}%", *row.variation * 100) : "";
}

}  // namespace rankbench
