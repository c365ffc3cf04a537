#include "rankbench/tools/compare/commands/calibrate/calibration.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/parallel.h"

namespace rankbench::compare {
namespace {

enum class Way { kAlternately, kOneAfterTheOther, kConfirmed };
constexpr auto kWayNames = std::to_array<std::string_view>(
    {"alternately", "one after the other", "ab, with confirmation"});

struct Stage {
  Comparison comparison;
  std::vector<Samples> suite;  // Of the usual speed, in which a change is planted.
  Design design;
};

struct Trial {
  Decision decision = Decision::kPass;
  double inconclusive = 0;
  std::size_t smallest_found = 0;  // An index into kPlantedChanges, or its size.
};

Case CaseOf(const Track& track, Case::Results baseline, Case::Results contender, double threshold) {
  return {.name = track.name,
          .baseline = baseline,
          .contender = contender,
          .policy = PolicyOf(track, {.threshold = threshold})};
}

// One random way to split the recording into sides.
class RandomSplit {
 public:
  RandomSplit(const Recording& recording, const Sweeps& sweeps, const CalibrationOptions& options,
              std::size_t draw)
      : recording_(recording),
        sweeps_(sweeps),
        options_(options),
        side_(options.launches),
        random_(std::uint64_t{options.seed} << 32 | draw) {}

  Trial Run(Way way) {
    const std::size_t launches = recording_.benchmarks.front().results.size();
    if (way == Way::kOneAfterTheOther) {
      const std::size_t slack = launches - 2 * side_ + 1;
      const std::size_t one = Below(slack);
      const std::size_t other = Below(slack);
      AddBlocks(std::min(one, other), std::max(one, other) + side_);
    } else {
      const std::size_t stages = way == Way::kConfirmed ? 2 : 1;
      const std::size_t first = Below(launches - stages * 2 * side_ + 1);
      for (std::size_t stage = 0; stage < stages; ++stage) AddPairs(first + stage * 2 * side_);
    }
    Comparison& comparison = stages_.front().comparison;
    if (stages_.size() > 1 && std::ranges::any_of(comparison.outcomes, &Outcome::suspect)) {
      Confirm(comparison, stages_.back().comparison);
    }
    const auto inconclusive =
        std::ranges::count(comparison.outcomes, Verdict::kInconclusive, &Outcome::verdict);
    Trial trial{.decision = comparison.Decide(),
                .inconclusive = static_cast<double>(inconclusive) /
                                static_cast<double>(comparison.outcomes.size())};
    // A change that is found would also be found if it were larger, so this is a binary search.
    const std::size_t slowed = Below(recording_.benchmarks.size());
    double planted = 0;
    const auto is_missed = [&](double change) {
      for (Stage& stage : stages_) {
        for (double& value : stage.suite[slowed].contender) value += std::log1p(change) - planted;
      }
      planted = std::log1p(change);
      return std::ranges::count(Regressions(), slowed) == 0;
    };
    trial.smallest_found =
        std::ranges::partition_point(kPlantedChanges, is_missed) - kPlantedChanges.begin();
    return trial;
  }

 private:
  // The standard distributions differ between libraries, and a seed should not.
  std::size_t Below(std::size_t limit) { return random_() % limit; }

  // As `ab` runs them: in pairs, each in random order.
  void AddPairs(std::size_t first) {
    std::array<std::vector<double>, 2> sides;
    for (std::size_t pair = 0; pair < side_; ++pair) {
      const std::size_t leader = Below(2);
      sides[leader].push_back(static_cast<double>(first + 2 * pair));
      sides[1 - leader].push_back(static_cast<double>(first + 2 * pair + 1));
    }
    Add(sides[0], sides[1]);
  }

  void AddBlocks(std::size_t earlier, std::size_t later) {
    std::array<std::vector<double>, 2> sides = {std::vector<double>(side_),
                                                std::vector<double>(side_)};
    const std::size_t leader = Below(2);
    std::iota(sides[leader].begin(), sides[leader].end(), static_cast<double>(earlier));
    std::iota(sides[1 - leader].begin(), sides[1 - leader].end(), static_cast<double>(later));
    Add(sides[0], sides[1]);
  }

  // A launch's number serves as its date.
  void Add(std::span<const double> baseline, std::span<const double> contender) {
    Stage stage{.design = stages_.empty() ? Design{.separation = Separation(baseline, contender)}
                                          : kConfirmation};
    const std::size_t benchmarks = recording_.benchmarks.size();
    const std::size_t count = benchmarks + recording_.references.size();
    std::vector<std::vector<const Row*>> results(2 * count);  // What the cases point into.
    std::vector<Case> cases;
    cases.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const Track& track =
          i < benchmarks ? recording_.benchmarks[i] : recording_.references[i - benchmarks];
      for (std::size_t k = 0; k < side_; ++k) {
        results[2 * i].push_back(track.results[static_cast<std::size_t>(baseline[k])]);
        results[2 * i + 1].push_back(track.results[static_cast<std::size_t>(contender[k])]);
      }
      cases.push_back(CaseOf(track, results[2 * i], results[2 * i + 1], options_.threshold));
      cases.back().is_reference = i >= benchmarks;
      cases.back().counts = stages_.empty() || stages_.front().comparison.outcomes[i].suspect;
    }
    const std::vector<Outcome>& outcomes = stage.comparison.outcomes =
        JudgeCases(cases, stage.design, [&](std::size_t, Measure measure, Samples& samples) {
          if (measure == Measure::kUsual) stage.suite.push_back(samples);
        });
    stage.comparison.baseline.launches = side_;
    stage.comparison.references.assign(outcomes.begin() + static_cast<std::ptrdiff_t>(benchmarks),
                                       outcomes.end());
    stages_.push_back(std::move(stage));
  }

  std::vector<std::size_t> Regressions() {
    std::vector<Estimate> estimates = Judge(stages_.front().suite, sweeps_, stages_.front().design);
    if (stages_.size() > 1) {
      for (std::size_t i = 0; i < estimates.size(); ++i) {
        stages_.back().suite[i].counts = estimates[i].suspect;
      }
      estimates = Judge(stages_.back().suite, sweeps_, stages_.back().design);
    }
    std::vector<std::size_t> regressed;
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      if (estimates[i].verdict == Verdict::kRegressed) regressed.push_back(i);
    }
    return regressed;
  }

  const Recording& recording_;
  const Sweeps& sweeps_;
  const CalibrationOptions& options_;
  std::size_t side_;
  std::mt19937_64 random_;
  std::vector<Stage> stages_;
};

Schedule Evaluate(const Recording& recording, const Sweeps& sweeps,
                  const CalibrationOptions& options, Way way) {
  std::vector<Trial> trials(options.draws);
  ForEachInParallel(trials.size(), [&](std::size_t draw) {
    trials[draw] = RandomSplit(recording, sweeps, options, draw).Run(way);
  });
  const auto share = [&](const auto& holds) {
    return static_cast<double>(std::ranges::count_if(trials, holds)) / options.draws;
  };
  const auto ending = [&](Decision decision) {
    return share([&](const Trial& trial) { return trial.decision == decision; });
  };
  Schedule schedule{.name = kWayNames.at(static_cast<std::size_t>(way)),
                    .false_alarms = ending(Decision::kFail),
                    .undecided = ending(Decision::kUndecided)};
  for (const Trial& trial : trials) schedule.inconclusive += trial.inconclusive / options.draws;
  for (std::size_t i = 0; i < kPlantedChanges.size(); ++i) {
    schedule.found[i] = share([&](const Trial& trial) { return trial.smallest_found <= i; });
  }
  return schedule;
}

}  // namespace

std::optional<double> Schedule::Resolution() const {
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] >= 0.9) return kPlantedChanges[i];
  }
  return std::nullopt;
}

Calibration Calibrate(const Recording& recording, const CalibrationOptions& options) {
  const std::vector<Track>& tracks = recording.benchmarks;
  if (tracks.empty()) throw InputError("no benchmark has a time in every launch");
  Calibration calibration{
      .options = options, .launches = tracks.front().results.size(), .benchmarks = tracks.size()};
  const std::size_t needed = 2 * static_cast<std::size_t>(options.launches);
  if (calibration.launches < needed) {
    throw InputError(
        Format("{} a side take at least {} files, and there are {}. Record more with "
               "`rankbench-compare ab --launches={} -- COMMAND`",
               Count(options.launches, "launch"), needed, calibration.launches, 3 * needed));
  }
  std::vector<double> deviations;
  deviations.reserve(tracks.size());
  for (const Track& track : tracks) {
    const Case whole = CaseOf(track, track.results, {}, options.threshold);
    deviations.push_back(
        StandardDeviation(Logarithms(track.results, whole.CounterOf(Measure::kUsual))));
  }
  const auto worst = std::ranges::max_element(deviations);
  calibration.median_noise = Median(deviations);
  calibration.worst_noise = *worst;
  calibration.worst_name = tracks[worst - deviations.begin()].name.text();

  const Sweeps sweeps = SweepsOf(tracks);
  for (const Way way : {Way::kAlternately, Way::kOneAfterTheOther, Way::kConfirmed}) {
    if (way != Way::kConfirmed || calibration.launches >= 2 * needed) {
      calibration.schedules.push_back(Evaluate(recording, sweeps, options, way));
    }
  }
  return calibration;
}

}  // namespace rankbench::compare
