#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/write/output.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// The sentences that every format of a comparison shares.

// "FAIL: 2 regressed, 1 missing, 37 unchanged". A broken launch leads, or else that the host itself
// was slower, or why it is undecided. It ends with what inconclusive benchmarks could hide.
std::string Headline(const Comparison& comparison);

// What a pass vouches for, or what to run to settle an undecided comparison. Empty for a failure.
std::string Explanation(const Comparison& comparison);

// What a report opens with: its explanation, that the host's own speed changed, and what the
// launches found wrong.
List Alerts(const Comparison& comparison, const ShortNames& names = {});

std::array<std::size_t, kVerdictNames.size()> CountVerdicts(const Comparison& comparison);

// The outcome's note, with its stalls and the launches that would settle it.
std::string DescribeNote(const Outcome& outcome);

// How far the verdict can be trusted, and what would make it firmer.
std::vector<std::string> Advice(const Comparison& comparison);

}  // namespace rankbench::compare
