// A benchmark's logarithms of times x[1..n] are taken to be levels, plus normal noise of deviation
// s, plus outliers. They are cut where this is least (see Partition):
//
//   sum over runs of min(((x[i] - level) / s - effect[i])^2, kMostLoss * P)
//     + sum over cuts of P * discount[i],                    with P = kPenalty * ln n.
//
// The first pass has no effects and no discounts. From its result, the second knows what each run
// did to the whole suite, and where other benchmarks step. Levels that chance explains are then
// dropped, and those that soon return become episodes (levels.h).

#include "rankbench/tools/compare/stats/steps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/model/launch.h"
#include "rankbench/tools/compare/model/parallel.h"
#include "rankbench/tools/compare/stats/levels.h"
#include "rankbench/tools/compare/stats/variance.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kShortestLevel = 2;

// An outlier among the values that open a level costs this much more. Otherwise two bad nights
// around a good one could pass for a level.
constexpr double kOpeningFactor = 1.5;

// The cheapest way to cut the values up to some place.
struct Cutting {
  double cost = std::numeric_limits<double>::infinity();
  std::size_t last_cut = 0;
};

// The values on a fine grid, so that a long history has few more than a short one.
std::vector<double> CandidateLevels(std::span<const double> values) {
  constexpr double kGrid = 0.25;
  std::vector<double> levels;
  levels.reserve(values.size());
  for (const double value : values) levels.push_back(std::round(value / kGrid) * kGrid);
  std::ranges::sort(levels);
  levels.erase(std::ranges::unique(levels).begin(), levels.end());
  return levels;
}

double Loss(double error, double most) { return std::min(error * error, most); }

// Optimal partitioning with a bounded loss (Fearnhead and Rigaill, 2019). Returns where the levels
// start, then the number of values: the cuts that minimise the squared errors, each at most
// `most_loss`, plus the penalty of each cut. `values` are in standard deviations, and there are at
// least kShortestLevel.
std::vector<std::size_t> Partition(std::span<const double> values,
                                   std::span<const double> penalties, double most_loss) {
  const std::vector<double> levels = CandidateLevels(values);
  std::vector<Cutting> by_level(levels.size());  // Of the values so far, ending on that level.
  std::vector<Cutting> by_end(values.size() + 1);
  by_end[0].cost = 0;
  for (std::size_t end = kShortestLevel; end <= values.size(); ++end) {
    const std::size_t cut = end - kShortestLevel;
    const double most_at_opening = cut == 0 ? most_loss : kOpeningFactor * most_loss;
    for (std::size_t k = 0; k < levels.size(); ++k) {
      Cutting opened = {by_end[cut].cost + penalties[cut], cut};
      for (const double value : values.subspan(cut, kShortestLevel)) {
        opened.cost += Loss(value - levels[k], most_at_opening);
      }
      by_level[k].cost += Loss(values[end - 1] - levels[k], most_loss);
      if (opened.cost < by_level[k].cost) by_level[k] = opened;
    }
    by_end[end] = std::ranges::min(by_level, {}, &Cutting::cost);
  }
  std::vector<std::size_t> cuts = {values.size()};
  while (cuts.back() > 0) cuts.push_back(by_end[cuts.back()].last_cut);
  std::ranges::reverse(cuts);
  return cuts;
}

// The Bayesian information criterion has 2, for independent noise. Real noise drifts: a correlation
// r between neighbouring runs widens a mean's variance by (1 + r) / (1 - r), and 5.5 allows for an
// r of about 0.47.
constexpr double kPenalty = 5.5;
// In penalties. Over 1, so that two runs pay for the cuts on both sides of them; under 2, so that
// one does not.
constexpr double kMostLoss = 1.3;
// In deviations. A larger effect is a bad night, which does not fall on benchmarks by their noise.
constexpr double kMostEffect = 3;
// Rounded or copied times can show no noise at all, and s is a divisor.
constexpr double kLeastDeviation = 0.002;
// About a month of nightly runs. A level that lasts this long is no episode.
constexpr std::size_t kLastingRuns = 30;

// The runs in which a benchmark has a time.
struct Timings {
  std::vector<std::size_t> runs;
  std::vector<double> values;
};

Timings TimingsOf(std::span<const double> logarithms) {
  Timings timings;
  for (std::size_t run = 0; run < logarithms.size(); ++run) {
    if (std::isnan(logarithms[run])) continue;
    timings.runs.push_back(run);
    timings.values.push_back(logarithms[run]);
  }
  return timings;
}

// s^2 = mean((x[i] - x[i-1])^2) / 2, without the differences that are steps or outliers. Nearly
// half of them may be, but none that is within the threshold.
Variance VarianceOf(std::span<const double> values, double least_change) {
  // The median of |normal noise| is 0.674 deviations, so this is six deviations of a difference.
  constexpr double kMediansOff = 9;
  // Neighbouring differences share a value, so each is worth 2/3 of an independent one.
  constexpr double kFreedomOfAGap = 2.0 / 3;
  if (values.size() < 2 * kShortestLevel) return {};
  std::vector<double> gaps;
  for (std::size_t i = 1; i < values.size(); ++i) {
    gaps.push_back(std::abs(values[i] - values[i - 1]));
  }
  const double freedom = kFreedomOfAGap * static_cast<double>(gaps.size());
  const double limit = std::max(kMediansOff * Median(gaps), least_change);
  std::erase_if(gaps, [&](double gap) { return gap > limit; });
  for (double& gap : gaps) gap *= gap;
  return {std::max(Mean(gaps) / 2, kLeastDeviation * kLeastDeviation), freedom};
}

// `discounts` and `effects` are by run.
LevelFit FitLevels(const Timings& timings, double deviation, std::span<const double> discounts,
                   std::span<const double> effects, double least_change) {
  const double penalty = kPenalty * std::log(static_cast<double>(timings.values.size()));
  std::vector<double> adjusted;
  std::vector<double> scores;
  std::vector<double> penalties;
  for (std::size_t i = 0; i < timings.values.size(); ++i) {
    const double effect = std::clamp(effects[timings.runs[i]], -kMostEffect, kMostEffect);
    adjusted.push_back(timings.values[i] - effect * deviation);
    scores.push_back(adjusted.back() / deviation);
    penalties.push_back(penalty * discounts[timings.runs[i]]);
  }
  LevelFit fit(timings.values, std::move(adjusted),
               Partition(scores, penalties, kMostLoss * penalty), least_change);
  fit.DropChanceLevels();
  return fit;
}

std::vector<Step> StepsOf(const Timings& timings, std::span<const Level> levels) {
  std::vector<Step> steps;
  for (std::size_t k = 1; k < levels.size(); ++k) {
    steps.push_back({timings.runs[levels[k].begin - 1], timings.runs[levels[k].begin],
                     levels[k - 1].value, levels[k].value});
  }
  return steps;
}

// A step is likelier where the context changed, and where a share q of the other benchmarks have
// one: discount = min(kAtEvent at such a change, 1 - (1 - kWhenUnanimous) * sqrt(q)).
// The root lets a few neighbouring sizes count. The two constants were tuned on planted steps.
std::vector<double> Discounts(std::span<const Step> own_steps, std::vector<double> steps_by_run,
                              std::size_t benchmarks, const std::vector<bool>& eventful) {
  constexpr double kAtEvent = 0.7;
  constexpr double kWhenUnanimous = 0.15;
  constexpr std::size_t kFewestOthers = 20;  // So that in a suite of two, one is not "all others".
  for (const Step& step : own_steps) --steps_by_run[step.first_run];
  const auto others = static_cast<double>(std::max(benchmarks - 1, kFewestOthers));
  std::vector<double> discounts;
  discounts.reserve(steps_by_run.size());
  for (std::size_t run = 0; run < steps_by_run.size(); ++run) {
    discounts.push_back(
        std::min(eventful[run] ? kAtEvent : 1,
                 std::lerp(1.0, kWhenUnanimous, std::sqrt(steps_by_run[run] / others))));
  }
  return discounts;
}

// The newest value stands out if its residual r is over the threshold and over kDeviationsOff * s,
// and at most one recent outlier came near it. Outliers directly before it do not count, since
// they may be the start of the same step.
bool NewestStandsOut(std::span<const double> residuals, double deviation, double least_change) {
  // Normal noise goes this far once in 16,000 runs: once in 30 nights for 500 benchmarks.
  constexpr double kDeviationsOff = 4;
  // Outliers have long tails, so a new record by a small margin is no news.
  constexpr double kNear = 2.0 / 3;
  // A few bad nights in years past must not hide this one.
  constexpr std::size_t kRecentRuns = 100;
  residuals = residuals.last(std::min(residuals.size(), kRecentRuns));
  const double newest = residuals.back();
  if (std::abs(newest) <= std::max(least_change, kDeviationsOff * deviation)) return false;
  const auto is_near = [&](double residual) { return residual / newest > kNear; };
  const auto earlier = std::find_if_not(residuals.rbegin(), residuals.rend(), is_near);
  return std::count_if(earlier, residuals.rend(), is_near) <= 1;
}

Changes ChangesOf(const Timings& timings, LevelFit fit, std::size_t runs, double deviation,
                  double least_change) {
  Changes changes;
  const std::size_t size = timings.values.size();
  if (timings.runs.back() + 1 == runs &&
      NewestStandsOut(fit.Residuals(), deviation, least_change)) {
    changes.newest = {timings.runs[size - 2], timings.runs.back(), fit.levels().back().value,
                      timings.values.back()};
  }
  // In a short history, a level that fills a third of it is no passing matter either.
  for (const auto& [level, before] : fit.TakeExcursions(std::min(kLastingRuns, (size + 2) / 3))) {
    changes.episodes.push_back(
        {.start = {timings.runs[level.begin - 1], timings.runs[level.begin], before, level.value},
         .last_run = timings.runs[level.end - 1],
         .next_run = timings.runs[level.end]});
  }
  changes.steps = StepsOf(timings, fit.levels());
  return changes;
}

}  // namespace

std::vector<Changes> FindChanges(const Matrix& logarithms, const Sweeps& sweeps,
                                 const std::vector<bool>& eventful, double threshold) {
  const std::size_t runs = eventful.size();
  const std::size_t benchmarks = logarithms.size();
  const double least_change = std::log1p(threshold);
  std::vector<Timings> timings;
  std::vector<Variance> variances;
  for (const std::vector<double>& row : logarithms) {
    variances.push_back(VarianceOf(timings.emplace_back(TimingsOf(row)).values, least_change));
  }
  std::vector<double> deviations;  // 0 where there are too few runs.
  for (const Variance& variance : Moderate(variances, sweeps)) {
    deviations.push_back(std::sqrt(variance.value));
  }

  Matrix residuals(benchmarks, std::vector(runs, kAbsent));
  std::vector<std::vector<Step>> first_steps(benchmarks);
  ForEachInParallel(benchmarks, [&](std::size_t i) {
    if (deviations[i] == 0) return;
    const LevelFit fit = FitLevels(timings[i], deviations[i], std::vector(runs, 1.0),
                                   std::vector(runs, 0.0), least_change);
    first_steps[i] = StepsOf(timings[i], fit.levels());
    const std::vector<double> own = fit.Residuals();
    for (std::size_t k = 0; k < own.size(); ++k) residuals[i][timings[i].runs[k]] = own[k];
  });

  const std::vector<double> effects = LaunchEffects(residuals, deviations);
  std::vector<double> steps_by_run(runs);
  for (const std::vector<Step>& steps : first_steps) {
    for (const Step& step : steps) ++steps_by_run[step.first_run];
  }
  std::vector<Changes> changes(benchmarks);
  ForEachInParallel(benchmarks, [&](std::size_t i) {
    if (deviations[i] == 0) return;
    const auto discounts = Discounts(first_steps[i], steps_by_run, benchmarks, eventful);
    changes[i] = ChangesOf(timings[i],
                           FitLevels(timings[i], deviations[i], discounts, effects, least_change),
                           runs, deviations[i], least_change);
  });
  return changes;
}

}  // namespace rankbench::compare
