#include "rankbench/common/result/axis.h"

#include <algorithm>
#include <iterator>

namespace rankbench {
namespace {

// Out of range for a parameter, and where the name has too few variants.
std::ptrdiff_t IndexOfVariant(const NameAxis& axis, const Name& name) {
  return axis.variant < 0 ? std::ssize(name.variants()) + axis.variant : axis.variant - 1;
}

}  // namespace

std::optional<std::string> NameAxis::ValueIn(const Name& row) const {
  if (variant != 0) {
    const std::ptrdiff_t index = IndexOfVariant(*this, row);
    if (index < 0 || index >= std::ssize(row.variants())) return std::nullopt;
    return row.variants()[index];
  }
  const auto found = std::ranges::find(row.parameters(), name, &Name::Parameter::first);
  return found == row.parameters().end() ? std::nullopt : std::optional(found->second);
}

Name Without(const Name& name, const std::vector<NameAxis>& axes) {
  Name rest = Name::Parse(name.family());
  for (std::ptrdiff_t i = 0; i < std::ssize(name.variants()); ++i) {
    const auto is_it = [&](const NameAxis& axis) { return IndexOfVariant(axis, name) == i; };
    if (std::ranges::none_of(axes, is_it)) rest.Add(name.variants()[i]);
  }
  for (const Name::Parameter& parameter : name.parameters()) {
    const auto is_it = [&](const NameAxis& axis) {
      return axis.variant == 0 && axis.name == parameter.first;
    };
    if (std::ranges::none_of(axes, is_it)) rest.Add(parameter.first, parameter.second);
  }
  return rest;
}

std::vector<RowGroup> GroupAlong(std::span<const Row> rows, const std::vector<NameAxis>& axes) {
  const auto shared = [&](std::size_t i) { return Without(rows[i].name, axes); };
  std::vector<RowGroup> groups;
  for (const auto& members :
       GroupIndices(rows.size(), [&](std::size_t i) { return shared(i).text(); })) {
    RowGroup& group = groups.emplace_back(RowGroup{shared(members.front())});
    for (const std::size_t member : members) group.rows.push_back(&rows[member]);
  }
  return groups;
}

}  // namespace rankbench
