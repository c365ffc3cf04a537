#pragma once

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// The verdict, what changed in the context, the findings, and the table. Unless `all_rows` is set
// or it is a page, a long table leaves out the benchmarks to which nothing happened.
Document ReportComparison(const Comparison& comparison, Medium medium, bool all_rows,
                          NameStyle style = NameStyle::kShort);

}  // namespace rankbench::compare
