// The layouts of a family's table, and the cells that they share. Only this folder uses them.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/common/result/result.h"

namespace rankbench {

// The rows of one family, with what is needed to show them.
struct FamilyRows {
  std::vector<Row> rows;  // Not empty.
  FamilyInfo family;
  const Context& context;

  // Whether every name has the variants that the family's table needs.
  bool HasVariants() const;
  // The row's value on the axis of the modes.
  std::string ModeOf(const Row& row) const;
  // `pattern` with the name's value in place of each "{axis}". Empty if the name lacks one.
  std::optional<std::string> Fill(std::string_view pattern, const Name& name) const;
  // Empty where the row lacks the value. A gain is left to the table that knows the baseline.
  std::string Cell(const Row& row, const TableInfo::Column& column) const;
};

// In the order of first appearance.
std::vector<FamilyRows> SplitByFamily(std::span<const Row> rows, const Context& context,
                                      const Families& families);

// TableLayout::kSweep: a line for each row, with its time and counters.
Table SweepTable(const FamilyRows& input);

// TableLayout::kCalls: that table, and for each row its kinds of call by their share of the time.
Blocks CallsTables(FamilyRows input);

// TableLayout::kScaling: what the steps ran on, then two tables for each workload, with a line for
// each layout of ranks. The summary has each workload's fastest step on the most ranks. Both are
// empty if the names do not fit the family's description.
Blocks ScalingTables(const FamilyRows& input);
std::optional<Table> ScalingSummary(FamilyRows input);

// TableLayout::kModes: a table for each setting, with its modes side by side, and below it the
// answer to the family's question. The summary has that answer for each setting, given a GPU.
Blocks ModesTables(const FamilyRows& input);
std::optional<Table> ModesSummary(const FamilyRows& input);

// A table for each of the family's tunable flags that had several values. It has a column for each
// value, and a line for each setting of everything else, which ends in the value to choose.
Blocks ChoiceTables(const FamilyRows& input);

// The name's variants and parameters, as in "pinned/streams:2", without the parameters `left_out`.
std::string RenderVariant(const Name& name,
                          const std::vector<NameAxis>& left_out = {{"bytes"}, {"ranks"}});

// These give a cell, which is empty where the row lacks the value.
std::string RenderCounter(const Row& row, std::string_view name);
std::string RenderMilliseconds(const Row& row, std::string_view name);  // In a unit that fits.
std::string RenderVariation(const Row& row);

// What a row reached of the limit of a counter. Both are empty where it has none.
struct ShareOfLimit {
  std::string share;  // "86%" or "unknown".
  std::string limit;  // " of 63.0".
};
ShareOfLimit RenderShareOfLimit(const Row& row, const CounterInfo& counter, const Context& context);

}  // namespace rankbench
