#pragma once

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// The medians of the repetitions that have a time, or else the file's own median or mean.
Measurement Summarize(const Result& result, bool is_reference);

}  // namespace rankbench::compare
