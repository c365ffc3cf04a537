// Grouping benchmarks by all but some axes of their names, as every table, plot and sweep does:
//
//   for (const RowGroup& sweep : GroupAlong(rows, {{"bytes"}})) ...

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "rankbench/common/result/row.h"

namespace rankbench {

// A part of a name in which benchmarks differ: a parameter, or one of the variants.
struct NameAxis {
  std::string name;  // The parameter's key, or what the family calls the variant.
  int variant = 0;   // Which variant: 1 is the first and -1 the last. 0 for a parameter.

  // Empty where `row` lacks the axis.
  std::optional<std::string> ValueIn(const Name& row) const;
};

// What is left of `name`: its family, its other variants, and then its other parameters.
Name Without(const Name& name, const std::vector<NameAxis>& axes);

// The indices below `count`, grouped by the text that `key_of` gives each. Groups keep the order of
// their first members.
template <typename KeyOf>
std::vector<std::vector<std::size_t>> GroupIndices(std::size_t count, const KeyOf& key_of) {
  std::vector<std::vector<std::size_t>> groups;
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < count; ++i) {
    const auto [place, is_new] = places.try_emplace(key_of(i), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(i);
  }
  return groups;
}

// Rows that differ only along some axes.
struct RowGroup {
  Name shared;  // Their name without those.
  std::vector<const Row*> rows;
};

std::vector<RowGroup> GroupAlong(std::span<const Row> rows, const std::vector<NameAxis>& axes);

}  // namespace rankbench
