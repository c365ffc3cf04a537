#include "rankbench/tools/compare/gate/stalls.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// Between unchanged sides of five launches on an H200, a row's median and mean differed by under
// 10% in most rows, and its p95 by up to 39% more than its p50.
constexpr double kLeastStall = 0.1;
constexpr double kLeastTailStall = 0.5;

// The three measures together get three quarters of the usual speed's chance of a false alarm.
constexpr double kShareOfAlpha = 0.25;

// Whether the measure has moved clearly further than the usual time.
bool Outruns(double change, const Outcome& outcome) {
  return std::log1p(change) - std::log1p(outcome.change) > std::log1p(kLeastStall);
}

}  // namespace

double ThresholdOf(Measure measure, double threshold) {
  if (measure == Measure::kUsual) return threshold;
  return std::max(threshold, measure == Measure::kP95 ? kLeastTailStall : kLeastStall);
}

Design DesignFor(Measure measure, Design design) {
  if (measure != Measure::kUsual) design.alpha *= kShareOfAlpha;
  return design;
}

void ApplyStall(Measure measure, const Estimate& estimate, Outcome& outcome) {
  const double threshold = std::log1p(ThresholdOf(measure, outcome.threshold));
  const double low = estimate.change - estimate.half_width;
  const bool is_confirmed = estimate.verdict == Verdict::kRegressed;
  const bool is_likely =
      !outcome.is_reference && estimate.change > threshold && low > threshold / 2;
  if (!is_confirmed && !estimate.looks_worse && !is_likely) return;

  // Of two measures that are as sure, the one that is further over its threshold speaks.
  const auto& earlier = outcome.stall;
  const bool replaces =
      earlier && earlier->decides && earlier->is_confirmed == is_confirmed &&
      estimate.change * std::log1p(ThresholdOf(earlier->measure, outcome.threshold)) >
          std::log1p(earlier->change) * threshold;
  const Stall stall{
      .measure = measure,
      .is_confirmed = is_confirmed,
      .decides = replaces || (!outcome.fails_gate && (is_confirmed || !outcome.looks_worse)),
      .change = std::expm1(estimate.change),
      .low = std::expm1(low),
      .high = std::expm1(estimate.change + estimate.half_width),
      .error = estimate.error};
  if (!stall.decides) {
    if (is_confirmed && !outcome.stall && Outruns(stall.change, outcome)) outcome.stall = stall;
    return;
  }
  outcome.stall = stall;
  outcome.suspect = true;
  outcome.fails_gate = is_confirmed;
  outcome.looks_worse = !is_confirmed;
  outcome.more_launches = std::max(outcome.more_launches, estimate.more_launches);
  if (is_confirmed) {
    outcome.verdict = Verdict::kRegressed;
  } else if (outcome.verdict == Verdict::kUnchanged || outcome.verdict == Verdict::kImproved) {
    outcome.verdict = Verdict::kInconclusive;
  }
}

std::string DescribeStall(const Outcome& outcome) {
  const Stall& stall = *outcome.stall;
  const char* opening = stall.is_confirmed ? "it stalls: " : "it seems to stall: ";
  return Format("{}its {} time is {}", Outruns(stall.change, outcome) ? opening : "",
                kMeasureNames.at(static_cast<std::size_t>(stall.measure)),
                DescribeChanges(std::array{stall.change}));
}

}  // namespace rankbench::compare
