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
#include "rankbench/common/report/scaling_table.h"
#include "rankbench/common/report/sweep_table.h"
#include "rankbench/common/report/text_table.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

std::string RenderFamily(std::span<const NamedRow> rows, const FamilyInfo& family,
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

}  // namespace

std::string RenderTables(std::span<const NamedRow> rows, const Context& context,
                         const Families& families) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<NamedRow>> by_family;
  for (const NamedRow& row : rows) {
    const auto [entry, is_new] = by_family.try_emplace(row.parts.family());
    if (is_new) order.push_back(entry->first);
    entry->second.push_back(row);
  }
  const std::string hardware = DescribeHardware(context);
  std::string text;
  for (const std::string& family : order) {
    text += '\n' + Printable(family);
    if (!hardware.empty()) text += " (" + Printable(hardware) + ")";
    text += '\n' + RenderFamily(by_family[family], InfoOf(family, families), context);
  }
  return text;
}

std::string RenderTimeline(const Timeline& timeline) {
  if (timeline.seconds.empty()) return "";
  constexpr auto kLeftAligned = TextTable::Align::kLeft;
  TextTable table(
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
