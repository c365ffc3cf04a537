#pragma once

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/report/short_names.h"
#include "rankbench/tools/compare/tuning/tuning.h"

namespace rankbench::compare {

Document ReportTuning(const Tuning& tuning, NameStyle style);

}  // namespace rankbench::compare
