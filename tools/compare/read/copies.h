#pragma once

#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// Whether two files hold one launch: the same date, context and times.
bool IsSameLaunch(const Launch& a, const Launch& b);

// A copy such as "run (1).json" would count as a second launch without any noise. This keeps the
// file with the shortest path, and warns of the others.
void DropCopies(std::vector<Launch>& launches, Warnings& warnings);

}  // namespace rankbench::compare
