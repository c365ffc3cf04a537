#pragma once

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/stats/calibration.h"

namespace rankbench::compare {

Document ReportCalibration(const Calibration& calibration);

}  // namespace rankbench::compare
