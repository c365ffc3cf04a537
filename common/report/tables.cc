#include "rankbench/common/report/tables.h"

#include <fmt/format.h>

#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/calls_table.h"
#include "rankbench/common/report/choice_table.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/modes_table.h"
#include "rankbench/common/report/scaling_table.h"
#include "rankbench/common/report/sweep_table.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

std::string RenderFamily(std::span<const NamedRow> rows, const FamilyInfo& family,
                         const Context& context) {
  std::optional<std::string> tables;
  if (family.table == TableLayout::kScaling) tables = RenderScalingTables(rows, context);
  if (family.table == TableLayout::kModes) tables = RenderModesTables(rows, context);
  if (family.table == TableLayout::kCalls) {
    return RenderSweepTable(WithoutCalls(rows), family) + RenderCallsTables(rows, family);
  }
  return tables ? *tables + RenderChoiceTables(rows, context) : RenderSweepTable(rows, family);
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
