#include "rankbench/benchmarks/collectives/groups.h"

#include <fmt/format.h>

#include <algorithm>

#include "rankbench/common/base/error.h"
#include "rankbench/fixtures/flags.h"

namespace rankbench {
namespace {

Groups ParseOneGrouping(std::string_view text) {
  constexpr int kMostRanks = 1'000'000;
  const std::size_t colon = text.find(':');
  if (!ParseNumber<int>(text.substr(0, colon))) {
    return static_cast<Grouping>(Flags::ParseChoice(text, kGroupingNames));
  }
  GroupShape shape{.size = Flags::ParseInteger(text.substr(0, colon), 1, kMostRanks)};
  if (colon != std::string_view::npos) {
    shape.stride = Flags::ParseInteger(text.substr(colon + 1), 1, kMostRanks);
  }
  return shape;
}

}  // namespace

std::vector<Groups> ParseGroups(std::string_view list) {
  std::vector<Groups> all;
  for (const std::string_view item : Split(list, ',')) {
    const Groups groups = ParseOneGrouping(Trim(item));
    if (std::ranges::count(all, groups) == 0) all.push_back(groups);
  }
  return all;
}

int RanksInGroup(const Groups& groups, const Layout& layout) {
  if (const auto* shape = std::get_if<GroupShape>(&groups)) {
    const std::int64_t span = std::int64_t{shape->size} * shape->stride;
    if (layout.ranks() % span == 0) return shape->size;
    throw InputError(fmt::format("--groups={}:{} needs a multiple of {} ranks, not {}", shape->size,
                                 shape->stride, span, layout.ranks()));
  }
  const auto grouping = std::get<Grouping>(groups);
  if (grouping == Grouping::kWorld) return layout.ranks();
  const std::size_t on_each = layout.RanksOn(0).size();
  for (int host = 1; host < layout.hosts(); ++host) {
    if (layout.RanksOn(host).size() != on_each) {
      throw InputError("--groups needs as many ranks on each host, not " + layout.Shape());
    }
  }
  return grouping == Grouping::kPerHost ? static_cast<int>(on_each) : layout.hosts();
}

Case InGroups(Case named, const Groups& groups) {
  if (const auto* shape = std::get_if<GroupShape>(&groups)) {
    named.group_shape = *shape;
    return named.With("group_size", shape->size).With("group_stride", shape->stride);
  }
  named.grouping = std::get<Grouping>(groups);
  if (named.grouping == Grouping::kWorld) return named;
  return named.With(kGroupingNames.at(static_cast<std::size_t>(named.grouping)));
}

}  // namespace rankbench
