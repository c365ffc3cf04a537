#pragma once

#include <string>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// The verdict, what changed in the context, the findings, and the table. Unless `all_rows` is set
// or it is a page, a long table leaves out the benchmarks to which nothing happened.
Document ReportComparison(const Comparison& comparison, Medium medium, bool all_rows,
                          NameStyle style = NameStyle::kShort);

// The problems, the hosts that fail on their own, and then what regressed, failed, went missing or
// improved, in that order and with neighbouring sizes folded into one.
List Findings(const Comparison& comparison, const ShortNames& names = {});

// A section per family, with both sides overlaid and the changes. In a large suite, only those in
// which something happened start open.
std::vector<Section> PlotComparison(const Comparison& comparison, const ShortNames& names);

std::string WriteJson(const Comparison& comparison);

// A test case per benchmark. It fails exactly where the gate does, and one more fails if the
// gate is undecided.
std::string WriteJunit(const Comparison& comparison);

}  // namespace rankbench::compare
