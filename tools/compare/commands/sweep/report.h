#pragma once

#include <string>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/commands/sweep/tuning.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

Document ReportTuning(const Tuning& tuning, NameStyle style);

std::string WriteJson(const Tuning& tuning);

}  // namespace rankbench::compare
