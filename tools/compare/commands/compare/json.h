#pragma once

#include <string>
#include <vector>

#include "rankbench/tools/compare/commands/check/health.h"
#include "rankbench/tools/compare/commands/history/columns.h"
#include "rankbench/tools/compare/commands/history/notices.h"
#include "rankbench/tools/compare/commands/history/series.h"
#include "rankbench/tools/compare/commands/sweep/tuning.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/stats/calibration.h"

namespace rankbench::compare {

// The formats that scripts read, as the manual describes them. Keys may be added, never changed.

std::string WriteJson(const Comparison& comparison);
std::string WriteJson(const std::vector<Timeline>& timelines, const Notices& notices);
std::string WriteJson(const std::vector<Breakdown>& breakdowns, const Notices& notices);
std::string WriteJson(const Calibration& calibration);
std::string WriteJson(const Tuning& tuning);
std::string WriteJson(const FleetHealth& fleet);

}  // namespace rankbench::compare
