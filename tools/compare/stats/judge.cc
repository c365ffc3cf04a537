// The test behind a verdict. A value is the logarithm of a benchmark's time in one launch. Odd
// launches, the host's drift and outliers are taken out first (outliers.h, host_drift.h). Then, for
// a benchmark with n baseline, m contender and k earlier launches:
//
//   change d   = mean(contender) - mean(baseline)
//   weight w   = 1/n + 1/m, so that var(d) = w s^2
//   s^2        = sum of squared distances from each group's mean / f, moderated (variance.h)
//   freedom f  = (n - 1) + (m - 1) + (k - 1) - fitted parameters
//   interval   = d +- t(97.5%, f) s sqrt(w)
//   statistic  = (+-(d - chance shift s) - margin) / (scale s' sqrt(w))
//
// s' is s without what a launch does to the whole suite, and the chance shift is that effect's part
// in d (RemoveLaunchEffects). Margin and scale allow for sides that ran one after the other
// (AllowForDrift). A benchmark has changed if the statistic is significant after Holm's correction
// and |d| exceeds both the threshold and the interval's half width. It is unchanged if its whole
// interval is within the threshold, and otherwise inconclusive. A plain change
// (plain_change.h) needs no test. An inconclusive benchmark may still look worse (LooksWorse).
//
// Launches that ran in pairs give one value for each pair, its change. The baseline is then an
// exact zero, with w = 1/m and f = m - 1, which makes this the paired t test.

#include "rankbench/tools/compare/stats/judge.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/stats/distributions.h"
#include "rankbench/tools/compare/stats/launch_effect.h"
#include "rankbench/tools/compare/stats/variance.h"

namespace rankbench::compare {
namespace {

constexpr double kTail = 0.025;             // Each side of a 95% interval.
constexpr double kMadToDeviation = 1.4826;  // For normal values: 1 / the quantile of 75%.
constexpr double kFourInFive = 0.84;        // The normal quantile of 80%.
// A benchmark far calmer than the suite does not drift by the suite's typical deviation.
constexpr double kMostMarginInDeviations = 2;
// With very few launches, Student's wide bound would explain any shift of the suite away.
constexpr double kMostChanceShiftInErrors = 3;

struct Summary {
  double change = 0;
  double weight = 0;    // The variance of the change is this many variances of a launch.
  double launches = 0;  // On the side that has fewer.
  double freedom = 0;
  bool has_fit = false;  // Reference rows have told how it drifts.
};

// Appends each value's distance from the group's mean. Returns that mean and the group's size.
std::pair<double, double> Centre(std::span<const double> group, std::vector<double>& residuals) {
  double sum = 0;
  double count = 0;
  for (const double value : group) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  const double mean = count > 0 ? sum / count : 0;
  for (const double value : group) residuals.push_back(count > 1 ? value - mean : kAbsent);
  return {mean, count};
}

Summary Summarize(const Samples& samples, std::vector<double>& residuals) {
  const auto [before, n] = Centre(samples.baseline, residuals);
  const auto [after, m] = Centre(samples.contender, residuals);
  const double earlier = Centre(samples.noise, residuals).second;
  const double freedom = n + m - 2 + std::max(0.0, earlier - 1) - samples.fitted;
  if (samples.paired) return {after - before, 1 / m, m, freedom};
  return {after - before, 1 / n + 1 / m, std::min(n, m), std::max(0.0, freedom)};
}

Variance PooledVariance(std::span<const double> residuals, double freedom) {
  double squares = 0;
  for (const double residual : residuals) squares += std::isnan(residual) ? 0 : residual * residual;
  return {freedom > 0 ? squares / freedom : 0, freedom};
}

Verdict Direction(double change) { return change > 0 ? Verdict::kRegressed : Verdict::kImproved; }

class SuiteTest {
 public:
  SuiteTest(std::span<const Samples> suite, std::span<const std::optional<HostFit>> fits,
            const Sweeps& sweeps, const Design& design)
      : suite_(suite), design_(design), residuals_(suite.size()), error_scale_(design.least_scale) {
    for (std::size_t i = 0; i < suite.size(); ++i) {
      summaries_.push_back(Summarize(suite[i], residuals_[i]));
      summaries_[i].has_fit = fits[i].has_value();
      if (fits[i]) summaries_[i].weight += fits[i]->weight;
      if (summaries_[i].freedom > 0) tested_.push_back(i);
    }
    if (!design.within_launches) launch_band_ = BandOfSingleLaunches();
    if (tested_.empty()) return;
    overall_ = ModeratedVariances(sweeps);
    for (const Variance& variance : overall_) deviations_.push_back(std::sqrt(variance.value));
    RemoveLaunchEffects();
    own_ = ModeratedVariances(sweeps);
    AllowForDrift();
  }

  std::vector<Estimate> Decide() {
    const std::vector<bool> worse = Significant(1);
    const std::vector<bool> better = Significant(-1);
    std::vector<Estimate> estimates;
    estimates.reserve(suite_.size());
    for (std::size_t i = 0; i < suite_.size(); ++i) {
      const double change = summaries_[i].change;
      estimates.push_back(summaries_[i].freedom > 0
                              ? ByLaunches(i, change > 0 ? worse[i] : better[i])
                              : ByRepetitions(i));
      estimates.back().suspect = change > suite_[i].LogThreshold();
    }
    return estimates;
  }

 private:
  template <typename Value>
  double MedianOverSuite(const Value& value) const {
    std::vector<double> values;
    values.reserve(tested_.size());
    for (const std::size_t i : tested_) values.push_back(value(i));
    return Median(values);
  }

  // Repetitions can agree closely where two launches do not. The benchmarks that stayed within the
  // threshold show how far the launches differ. Between unchanged launches on an H100, the worst
  // one moved about 40 times as far as their median, and up to 61%. A slowdown within this band
  // still looks worse, so the band can turn a failure into a doubt, but never into a pass.
  double BandOfSingleLaunches() const {
    constexpr double kWorstOverMedian = 40;
    constexpr double kWidest = 0.65;
    std::vector<double> sizes;
    for (std::size_t i = 0; i < suite_.size(); ++i) {
      const double size = std::abs(summaries_[i].change);
      if (size <= suite_[i].LogThreshold()) sizes.push_back(size);
    }
    if (sizes.size() < kSmallestSuite) return 0;
    return std::min(kWorstOverMedian * Median(sizes), std::log1p(kWidest));
  }

  std::vector<Variance> ModeratedVariances(const Sweeps& sweeps) const {
    std::vector<Variance> variances;
    variances.reserve(suite_.size());
    for (std::size_t i = 0; i < suite_.size(); ++i) {
      variances.push_back(PooledVariance(residuals_[i], summaries_[i].freedom));
    }
    return Moderate(variances, sweeps);
  }

  // With e the launches' effects (launch_effect.h), a residual r becomes r - e s, and
  //
  //   shift        = median over the suite of d / s
  //   chance shift = shift, clamped to +- t(97.5%, f) sd(e) sqrt(w)
  //
  // So the suite's common shift is put down to chance only as far as its launches vary together,
  // and a driver which slows everything is still found.
  void RemoveLaunchEffects() {
    if (tested_.size() < kSmallestSuite) return;
    const std::vector<double> effects = LaunchEffects(residuals_, deviations_);
    for (const std::size_t i : tested_) {
      for (std::size_t launch = 0; launch < effects.size(); ++launch) {
        residuals_[i][launch] -= effects[launch] * deviations_[i];
      }
    }
    const double freedom = MedianOverSuite([&](std::size_t i) { return summaries_[i].freedom; });
    const double weight = MedianOverSuite([&](std::size_t i) { return summaries_[i].weight; });
    const double bound = std::min(Critical(freedom), kMostChanceShiftInErrors) *
                         std::sqrt(PooledVariance(effects, freedom).value * weight);
    shift_ = MedianOverSuite([&](std::size_t i) { return summaries_[i].change / deviations_[i]; });
    chance_shift_ = std::clamp(shift_, -bound, bound);
  }

  // A machine drifts between two sides more than within one. Its traces are a shift of about one
  // typical deviation, and changes that scatter more widely than their errors say:
  //
  //   exposure = separation^2, so that sides which mostly alternate pay little
  //   margin   = exposure x median s
  //   scatter  = 1.4826 median |d - shift s| / (s' sqrt(w)), which is 1 without drift
  //   scale    = 1 + exposure (scatter - 1), with the scatter clamped to 1..kMostDriftScale
  void AllowForDrift() {
    const double exposure = design_.separation * design_.separation;
    margin_ = exposure * MedianOverSuite([&](std::size_t i) { return deviations_[i]; });
    if (tested_.size() < kSmallestSuite) return;
    const double scatter =
        kMadToDeviation * MedianOverSuite([&](std::size_t i) {
          return std::abs(summaries_[i].change - shift_ * deviations_[i]) / OwnError(i);
        });
    error_scale_ =
        std::max(error_scale_, std::lerp(1.0, std::min(scatter, kMostDriftScale), exposure));
  }

  double OwnError(std::size_t i) const { return std::sqrt(own_[i].value * summaries_[i].weight); }

  // Drift that was measured and taken out is not allowed for a second time.
  double Margin(std::size_t i) const {
    return summaries_[i].has_fit ? 0 : std::min(margin_, kMostMarginInDeviations * deviations_[i]);
  }

  // One-sided tests for a change of this sign. A statistic under 1 has a tail of 16% or more, which
  // is never significant, so it is not computed.
  std::vector<bool> Significant(double sign) {
    std::vector<std::size_t> counted;
    std::vector<double> p_values;
    for (const std::size_t i : tested_) {
      if (!suite_[i].counts) continue;
      const double excess =
          sign * (summaries_[i].change - chance_shift_ * deviations_[i]) - Margin(i);
      const double t = excess / (OwnError(i) * error_scale_);
      counted.push_back(i);
      p_values.push_back(t > 1 ? StudentTail(t, own_[i].freedom) : 1);
    }
    const std::vector<double> adjusted = AdjustByHolm(p_values);
    std::vector<bool> significant(suite_.size());
    for (std::size_t k = 0; k < counted.size(); ++k) {
      significant[counted[k]] = adjusted[k] < design_.alpha;
    }
    tests_ = static_cast<double>(std::max<std::size_t>(1, counted.size()));
    return significant;
  }

  double Critical(double freedom, double tail = kTail) {
    const auto [entry, is_new] = critical_.try_emplace({freedom, tail});
    if (is_new) entry->second = StudentCritical(tail, freedom);
    return entry->second;
  }

  Estimate ByLaunches(std::size_t i, bool significant) {
    const Summary& summary = summaries_[i];
    const double size = std::abs(summary.change);
    const double threshold = suite_[i].LogThreshold();
    Estimate estimate{.change = summary.change,
                      .noise_known = true,
                      .error = deviations_[i] * std::sqrt(summary.weight)};
    estimate.half_width = Critical(overall_[i].freedom) * estimate.error;
    const double critical = Critical(own_[i].freedom, design_.alpha / tests_);
    estimate.detectable = std::max(
        {threshold, estimate.half_width, Margin(i) + critical * OwnError(i) * error_scale_});
    // Between sides that did not alternate, the host's usual drift is no regression of the host.
    if (suite_[i].is_reference && design_.separation > 0.5) significant &= ExceedsDrift(suite_[i]);
    if (significant && size > std::max(threshold, estimate.half_width)) {
      estimate.verdict = Direction(summary.change);
    } else if (size + estimate.half_width > threshold) {
      estimate.verdict = Verdict::kInconclusive;
      estimate.more_launches = MoreLaunches(i, size, threshold);
    }
    return estimate;
  }

  // The least number N of launches a side with (t + 0.84) s sqrt(2 / N) < distance, less those that
  // there are. The distance is from zero for a change over the threshold, and otherwise from the
  // threshold. That is enough four times in five, if change and noise stay and the sides alternate.
  int MoreLaunches(std::size_t i, double size, double threshold) {
    const double distance = size > threshold ? size : threshold - size;
    const double tail = size > threshold ? std::min(kTail, design_.alpha / tests_) : kTail;
    const int sides = suite_[i].paired ? 1 : 2;  // That bring noise and freedom of their own.
    int more = 1;
    for (; more < kMostLaunches; more += 1 + more / 10) {
      const double launches = summaries_[i].launches + more;
      const double errors = Critical(overall_[i].freedom + sides * more, tail) + kFourInFive;
      if (errors * deviations_[i] * std::sqrt(sides / launches) < distance) break;
    }
    return std::min(more, kMostLaunches);
  }

  // The band is d +- 2 sqrt(a^2 + b^2), with a and b the spreads of each side's repetitions.
  // Repetitions are not independent, so their spread is not divided by their number.
  Estimate ByRepetitions(std::size_t i) const {
    Estimate estimate{.change = summaries_[i].change,
                      .half_width = 2 * suite_[i].repetition_spread};
    const double size = std::abs(estimate.change);
    if (size <= suite_[i].LogThreshold()) return estimate;
    const bool within_repetitions = size <= estimate.half_width;
    if (within_repetitions || size <= launch_band_) {
      estimate.verdict = Verdict::kInconclusive;
      estimate.looks_worse = !within_repetitions && estimate.change > 0;
      estimate.more_launches = kDefaultLaunches - 1;
    } else {
      estimate.verdict = Direction(estimate.change);
    }
    return estimate;
  }

  std::span<const Samples> suite_;
  Design design_;
  Matrix residuals_;
  std::vector<Summary> summaries_;
  std::vector<std::size_t> tested_;  // The benchmarks whose noise between launches is known.
  std::vector<Variance> overall_;
  std::vector<Variance> own_;  // Without what a launch does to the whole suite.
  std::vector<double> deviations_;
  double shift_ = 0;  // In deviations, like chance_shift_.
  double chance_shift_ = 0;
  double margin_ = 0;
  double launch_band_ = 0;
  double error_scale_;
  double tests_ = 1;
  std::map<std::pair<double, double>, double> critical_;
};

// The correction for the number of benchmarks keeps false alarms rare, but it also leaves a real
// slowdown of a noisy benchmark unconfirmed. That looks worse if its whole interval is past the
// threshold, or past zero for a change of kLargeInThresholds, or if some launches are far slower.
bool LooksWorse(const Samples& samples, const Estimate& estimate) {
  // With 2, one in six comparisons of unchanged H200 launches looked worse, at five a side.
  constexpr double kLargeInThresholds = 2.5;
  const double threshold = samples.LogThreshold();
  if (samples.is_reference) {
    return estimate.change > std::max(std::log1p(kMostSilentDrift), 2 * threshold);
  }
  if (estimate.verdict != Verdict::kInconclusive) return false;
  const double low = estimate.change - estimate.half_width;
  return low > threshold || (low > 0 && estimate.change > kLargeInThresholds * threshold) ||
         HasSlowLaunches(samples, estimate.outliers);
}

}  // namespace

std::vector<Estimate> Judge(std::span<const Samples> suite, const Sweeps& sweeps,
                            const Design& design) {
  std::vector<Samples> cleaned(suite.begin(), suite.end());
  std::vector<std::vector<Outlier>> outliers = SetAsideOddLaunches(cleaned);
  const std::vector<std::optional<HostFit>> fits = RemoveHostDrift(cleaned);
  for (std::size_t i = 0; i < suite.size(); ++i) SetAsideOutliers(cleaned[i], outliers[i]);
  std::vector<Estimate> estimates = SuiteTest(cleaned, fits, sweeps, design).Decide();
  for (std::size_t i = 0; i < suite.size(); ++i) {
    Estimate& estimate = estimates[i];
    estimate.outliers = std::move(outliers[i]);
    estimate.host = fits[i];
    if (suite[i].counts && estimate.noise_known) {
      estimate.verdict = PlainVerdict(suite[i], estimate.outliers).value_or(estimate.verdict);
    }
    estimate.looks_worse |=
        estimate.verdict != Verdict::kRegressed && LooksWorse(suite[i], estimate);
    estimate.suspect |= estimate.verdict == Verdict::kRegressed || estimate.looks_worse;
  }
  return estimates;
}

// |pairs in which the baseline ran first - pairs in which the contender did| / all pairs.
double Separation(std::span<const double> baseline_dates, std::span<const double> contender_dates) {
  double balance = 0;
  bool all_equal = true;
  for (const double before : baseline_dates) {
    for (const double after : contender_dates) {
      if (std::isnan(before) || std::isnan(after)) return 1;
      all_equal &= before == after;
      if (before != after) balance += before < after ? 1 : -1;
    }
  }
  return all_equal ? 1
                   : std::abs(balance) /
                         static_cast<double>(baseline_dates.size() * contender_dates.size());
}

}  // namespace rankbench::compare
