#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/write/output.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// The sentences that every format of a comparison shares.

// "FAIL: 2 regressed, 1 missing, 37 unchanged". It also says if most benchmarks are inconclusive,
// and if the host itself was slower.
std::string Headline(const Comparison& comparison);

// Whether most of the benchmarks that were tested are inconclusive.
bool IsMostlyInconclusive(const Comparison& comparison);

// What a report opens with: that the host's own speed changed, and what the launches found wrong.
List Alerts(const Comparison& comparison, const ShortNames& names = {});

std::array<std::size_t, kVerdictNames.size()> CountVerdicts(const Comparison& comparison);

// The outcome's note, with the launches that would settle it.
std::string DescribeNote(const Outcome& outcome);

// How far the verdict can be trusted, and what would make it firmer.
std::vector<std::string> Advice(const Comparison& comparison);

}  // namespace rankbench::compare
