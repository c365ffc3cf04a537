#include "rankbench/tools/compare/commands/calibrate/calibration.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/parallel.h"
#include "rankbench/tools/compare/stats/judge.h"

namespace rankbench::compare {
namespace {

enum class Way { kAlternately, kOneAfterTheOther, kConfirmed };
constexpr auto kWayNames = std::to_array<std::string_view>(
    {"alternately", "one after the other", "ab, with confirmation"});

struct Stage {
  std::vector<Samples> suite;
  Design design;
};

struct Trial {
  bool false_alarm = false;
  std::size_t smallest_found = 0;  // An index into kPlantedChanges, or its size.
};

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
    const std::size_t launches = recording_.logarithms.front().size();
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
    Trial trial{.false_alarm = !Regressions().empty()};
    // A change that is found would also be found if it were larger, so this is a binary search.
    const std::size_t slowed = Below(recording_.logarithms.size());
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
    const auto add = [&](const std::vector<double>& times, Samples samples) {
      samples.threshold = options_.threshold;
      for (const double launch : baseline) {
        samples.baseline.push_back(times[static_cast<std::size_t>(launch)]);
      }
      for (const double launch : contender) {
        samples.contender.push_back(times[static_cast<std::size_t>(launch)]);
      }
      stage.suite.push_back(std::move(samples));
    };
    for (const auto& times : recording_.logarithms) add(times, {});
    for (const auto& [times, spread] : recording_.references) {
      add(times, {.repetition_spread = std::hypot(spread, spread), .is_reference = true});
    }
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
  Schedule schedule{.name = kWayNames.at(static_cast<std::size_t>(way)),
                    .false_alarms = share(&Trial::false_alarm)};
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
  const Matrix& logarithms = recording.logarithms;
  if (logarithms.empty()) throw InputError("no benchmark has a time in every launch");
  Calibration calibration{
      .options = options, .launches = logarithms.front().size(), .benchmarks = logarithms.size()};
  const std::size_t needed = 2 * static_cast<std::size_t>(options.launches);
  if (calibration.launches < needed) {
    throw InputError(
        Format("{} a side take at least {} files, and there are {}. Record more with "
               "`rankbench-compare ab --launches={} -- COMMAND`",
               Count(options.launches, "launch"), needed, calibration.launches, 3 * needed));
  }
  std::vector<double> deviations;
  for (const auto& times : logarithms) deviations.push_back(StandardDeviation(times));
  const auto worst = std::ranges::max_element(deviations);
  calibration.median_noise = Median(deviations);
  calibration.worst_noise = *worst;
  calibration.worst_name = recording.names[worst - deviations.begin()].text();

  const Sweeps sweeps = FindSweeps(recording.names);
  for (const Way way : {Way::kAlternately, Way::kOneAfterTheOther, Way::kConfirmed}) {
    if (way != Way::kConfirmed || calibration.launches >= 2 * needed) {
      calibration.schedules.push_back(Evaluate(recording, sweeps, options, way));
    }
  }
  return calibration;
}

}  // namespace rankbench::compare
