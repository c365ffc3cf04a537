#include "rankbench/common/report/tables.h"

#include <algorithm>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/modes_table.h"
#include "rankbench/common/report/scaling_table.h"
#include "rankbench/common/report/sweep_table.h"
#include "rankbench/common/result/name.h"

namespace rankbench {
namespace {

std::string RenderFamily(const std::string& family, std::span<const Row> rows,
                         const Context& context) {
  if (family == "ddp_step") return RenderDdpTables(rows, context);
  if (family == "memory_pinning" || family == "data_loading") {
    return RenderPinningTables(rows, context);
  }
  return RenderSweepTable(rows);
}

}  // namespace

std::string RenderTables(std::span<const Row> rows, const Context& context) {
  std::vector<std::string> order;
  std::map<std::string, std::vector<Row>> families;
  for (const Row& row : rows) {
    const auto [entry, is_new] = families.try_emplace(Name::Parse(row.name).family);
    if (is_new) order.push_back(entry->first);
    entry->second.push_back(row);
  }
  const std::string hardware = DescribeHardware(context);
  std::string text;
  for (const std::string& family : order) {
    text += '\n' + Printable(family);
    if (!hardware.empty()) text += " (" + Printable(hardware) + ")";
    text += '\n' + RenderFamily(family, families[family], context);
  }
  return text;
}

std::string RenderNote(const Row& row) {
  if (row.status == Status::kSkipped) return "skipped: " + row.note;
  if (row.status == Status::kFailed) return "FAILED: " + row.note;
  return row.note;
}

std::string RenderCounter(const Row& row, std::string_view name) {
  const auto counter = row.counters.find(name);
  return counter == row.counters.end() ? "" : FormatNumber(counter->second);
}

std::string RenderMilliseconds(const Row& row, std::string_view name) {
  const auto counter = row.counters.find(name);
  return counter == row.counters.end() ? "" : FormatSeconds(counter->second / 1e3);
}

}  // namespace rankbench
