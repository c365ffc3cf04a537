#pragma once

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// The problems, the hosts that fail on their own, and then what regressed, failed, went missing or
// improved, in that order and with neighbouring sizes folded into one.
List Findings(const Comparison& comparison, const ShortNames& names = {});

}  // namespace rankbench::compare
