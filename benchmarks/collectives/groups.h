// The values of --groups.

#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "rankbench/fixtures/suite.h"

namespace rankbench {

// One way to divide the ranks into groups that run at once.
using Groups = std::variant<Grouping, GroupShape>;

// "per_host,8,4:8". It keeps the order and drops repeats. Throws InputError.
std::vector<Groups> ParseGroups(std::string_view list);

// Throws InputError unless all groups come out equal.
int RanksInGroup(const Groups& groups, const Layout& layout);

// The case, divided into these groups and named for them.
Case InGroups(Case named, const Groups& groups);

}  // namespace rankbench
