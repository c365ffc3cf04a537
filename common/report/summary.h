#pragma once

#include <span>
#include <string>

#include "rankbench/common/report/document.h"
#include "rankbench/common/result/result.h"

namespace rankbench {

// A launch on one screen: the peak of each family's headline counter with its share of the limit,
// the training steps, whether pinning helps, and the families that have no such figure. Empty if
// no family has one, except under the core preset, which also gives the reasons. Only as text does
// it need to save lines.
std::vector<Section> SummarySection(std::span<const Row> rows, const Context& context,
                                    const Families& families, Medium medium = Medium::kText);

// "12 measured, 1 skipped, 0 failed."
std::string RenderCounts(std::span<const Row> rows);

}  // namespace rankbench
