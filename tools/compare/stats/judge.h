#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"
#include "rankbench/tools/compare/model/sweep.h"
#include "rankbench/tools/compare/model/verdict.h"
#include "rankbench/tools/compare/stats/host_drift.h"
#include "rankbench/tools/compare/stats/outliers.h"
#include "rankbench/tools/compare/stats/plain_change.h"
#include "rankbench/tools/compare/stats/samples.h"

namespace rankbench::compare {

struct Design {
  // 0 if the sides ran alternately, 1 if one ran after the other.
  double separation = 1;
  // The chance of any false regression in the suite, if noise were normal and no threshold helped.
  double alpha = 0.04;
  // Errors are widened at least so much for drift, whatever the changes show.
  double least_scale = 1;
  // The sides are two groups of benchmarks from the same launches.
  bool within_launches = false;
};

// A second look at suspects has few tests to correct for, so it asks more of each.
inline constexpr Design kConfirmation = {.separation = 0, .alpha = 0.02};

inline constexpr int kMostLaunches = 100;

// How much more the change between two sides that ran one after the other may scatter than the
// launches within a side predict. Wider scatter is taken for real changes.
inline constexpr double kMostDriftScale = 1.5;

struct Estimate {
  Verdict verdict = Verdict::kUnchanged;
  double change = 0;            // Of the logarithm, without outliers and the host's drift.
  double half_width = kAbsent;  // Of the 95% interval, or of the band that repetitions span.
  bool noise_known = false;     // Whether launches, and not repetitions, gave the interval.
  bool suspect = false;         // Worse by more than the threshold, significantly or not.
  bool looks_worse = false;     // Not confirmed, but too likely to pass.
  int more_launches = 0;        // A side, to settle an inconclusive one. At most kMostLaunches.
  double error = kAbsent;       // The standard error of `change`.
  double detectable = kAbsent;  // The least `change` that would be a regression on its own.
  std::vector<Outlier> outliers;
  std::optional<HostFit> host;
};

// The method is at the top of judge.cc. Swapping the sides swaps regressed and improved, except
// where the host's drift or an outlier is allowed for.
std::vector<Estimate> Judge(std::span<const Samples> suite, const Sweeps& sweeps,
                            const Design& design);

// How far apart in time the sides ran, for Design. 1 if the dates do not tell.
double Separation(std::span<const double> baseline_dates, std::span<const double> contender_dates);

}  // namespace rankbench::compare
