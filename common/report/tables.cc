#include "rankbench/common/report/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

Blocks TablesOf(const FamilyRows& input) {
  if (input.family.table == TableLayout::kCalls) return CallsTables(input);
  Blocks blocks;
  if (input.family.table == TableLayout::kScaling) blocks = ScalingTables(input);
  if (input.family.table == TableLayout::kModes) blocks = ModesTables(input);
  if (blocks.empty()) return {SweepTable(input)};
  std::ranges::move(ChoiceTables(input), std::back_inserter(blocks));
  return blocks;
}

// Takes the rows that fold out of `rows`, and returns a line for each note among them.
List Fold(std::vector<Row>& rows, const FamilyInfo& family, Folding folding) {
  // The other layouts set rows side by side, where a gap needs its reason.
  const bool may_fold = family.table == TableLayout::kSweep ||
                        std::ranges::count(rows, Status::kMeasured, &Row::status) == 0;
  if (folding == Folding::kNone || !may_fold) return {};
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

  List lines;
  for (const auto& [note, seconds] : seconds_by_note) {
    const auto [least, most] = std::ranges::minmax(seconds);
    const std::string times =
        least > 0 ? fmt::format(" of {} to {},", FormatSeconds(least), FormatSeconds(most)) : "";
    lines.items.push_back({fmt::format("{} rows{} {}", seconds.size(), times, note)});
  }
  return lines;
}

}  // namespace

bool IsOnlyLocal(const Row& row) {
  return row.status == Status::kMeasured &&
         (row.note == kLocalCopyLabel || row.note == kNoWorkLabel);
}

std::size_t CountFamilies(std::span<const Row> rows) {
  return GroupIndices(rows.size(), [&](std::size_t i) { return rows[i].name.family(); }).size();
}

std::vector<Section> FamilySections(std::span<const Row> rows, const Context& context,
                                    const Families& families, Folding folding) {
  const std::string hardware = DescribeHardware(context);
  std::vector<Section> sections;
  for (FamilyRows& members : SplitByFamily(rows, context, families)) {
    Section section{members.rows.front().name.family()};
    if (!hardware.empty()) section.title += " (" + hardware + ")";
    List folded = Fold(members.rows, members.family, folding);
    if (!members.rows.empty()) section.blocks = TablesOf(members);
    if (!folded.items.empty()) section.blocks.emplace_back(std::move(folded));
    sections.push_back(std::move(section));
  }
  return sections;
}

std::vector<Section> BurnInSection(const Timeline& timeline) {
  if (timeline.seconds.empty()) return {};
  Table table{.columns = {{"", kLeft}, {"unit", kLeft}, {"first"}, {"last"}, {"least"}, {"most"}},
              .keys = 1};
  for (const Timeline::Series& series : timeline.series) {
    std::vector<double> values = series.values;
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) continue;
    const auto [least, most] = std::ranges::minmax(values);
    table.rows.push_back({{series.name, series.unit, FormatNumber(values.front()),
                           FormatNumber(values.back()), FormatNumber(least), FormatNumber(most)}});
  }
  return {{fmt::format("Burn-in of {:.0f} s; the tables above are of its last round",
                       timeline.seconds.back()),
           {std::move(table)}}};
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

}  // namespace rankbench
