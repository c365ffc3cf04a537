#pragma once

#include <vector>

#include "rankbench/tools/compare/read/json_entries.h"

namespace rankbench::compare {

// Gives every aggregate its `aggregate` and its benchmark's name, also in files from before Google
// Benchmark 1.5, which mark aggregates by a suffix alone. Removes those that say nothing of a
// benchmark's time or spread: fits of complexity, and custom statistics such as "min".
void ResolveAggregates(std::vector<JsonEntry>& rows);

}  // namespace rankbench::compare
