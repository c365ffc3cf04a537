#pragma once

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/gate/comparison.h"

namespace rankbench::compare {

// The problems, the hosts that fail on their own, and then what regressed, failed, went missing or
// improved, in that order and with neighbouring sizes folded into one.
List Findings(const Comparison& comparison);

}  // namespace rankbench::compare
