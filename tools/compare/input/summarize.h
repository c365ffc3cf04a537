#pragma once

#include <vector>

#include "rankbench/tools/compare/input/parsed_file.h"

namespace rankbench::compare {

// Reduces the rows of each benchmark to one result. A name that was registered twice gives two,
// the second of which ends in "#2".
std::vector<Measurement> Summarize(std::vector<JsonEntry> rows, Warnings& warnings);

}  // namespace rankbench::compare
