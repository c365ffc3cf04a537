#pragma once

#include <vector>

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// A section per family, with both sides overlaid and the changes. In a large suite, only those in
// which something happened start open.
std::vector<Section> PlotComparison(const Comparison& comparison, const ShortNames& names);

}  // namespace rankbench::compare
