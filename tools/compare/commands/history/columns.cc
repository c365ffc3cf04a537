#include "rankbench/tools/compare/commands/history/columns.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/gate/outcome.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/parallel.h"

namespace rankbench::compare {
namespace {

using Runs = std::vector<std::size_t>;

std::vector<double> Pick(std::span<const double> values, const Runs& runs) {
  std::vector<double> picked;
  picked.reserve(runs.size());
  for (const std::size_t run : runs) picked.push_back(values[run]);
  return picked;
}

double MeanOf(std::span<const double> values) {
  const std::vector<double> present = Present(values);
  return present.empty() ? kAbsent : Mean(present);
}

// A benchmark's times without those of the machines that are far from the fleet's median, so that
// one odd machine does not make all the others look odd.
std::vector<double> WithoutOddMachines(std::vector<double> times, const std::vector<Runs>& machines,
                                       double threshold) {
  constexpr double kMadsOff = 4.5;  // Three standard deviations.
  std::vector<double> distances;
  distances.reserve(machines.size());
  for (const Runs& runs : machines) distances.push_back(MeanOf(Pick(times, runs)));
  if (Present(distances).size() < 3) return times;
  const double centre = Median(Present(distances));
  for (double& distance : distances) distance = std::abs(distance - centre);
  const double reach = std::max(std::log1p(threshold), kMadsOff * Median(Present(distances)));
  for (std::size_t machine = 0; machine < machines.size(); ++machine) {
    if (!(distances[machine] > reach)) continue;
    for (const std::size_t run : machines[machine]) times[run] = kAbsent;
  }
  return times;
}

class ColumnMaker {
 public:
  ColumnMaker(const Series& series, std::vector<Runs> groups, bool against_fleet, double threshold)
      : series_(series),
        groups_(std::move(groups)),
        against_fleet_(against_fleet),
        threshold_(threshold) {
    for (const Launch* run : series.runs) dates_.push_back(run->date.value_or(kAbsent));
    for (const Track& track : series.tracks) {
      no_work_.push_back(HasNoWork(track.results));
      times_.push_back(Logarithms(track.results));
      references_.push_back(against_fleet ? WithoutOddMachines(times_.back(), groups_, threshold)
                                          : times_.back());
    }
  }

  std::vector<Cell> Make(std::size_t column) const {
    const Runs& own = groups_[column];
    Runs reference;
    for (std::size_t other = 0; other < groups_.size(); ++other) {
      if (against_fleet_ ? other != column : other + 1 == column) {
        reference.insert(reference.end(), groups_[other].begin(), groups_[other].end());
      }
    }
    std::vector<Cell> cells(times_.size());
    std::vector<Samples> suite;
    std::vector<Cell*> judged;
    for (std::size_t i = 0; i < times_.size(); ++i) {
      Samples samples{.parts = series_.tracks[i].parts,
                      .baseline = Pick(references_[i], reference),
                      .contender = Pick(times_[i], own),
                      .threshold = threshold_};
      const Track& track = series_.tracks[i];
      std::vector<const Row*> results;
      results.reserve(own.size());
      for (const std::size_t run : own) results.push_back(track.results[run]);
      const double seconds = std::exp(MeanOf(samples.contender));
      cells[i].speed = Speed::At(seconds, results, track.headline);
      if (std::isnan(seconds)) cells[i].verdict = WhyNoTime(i, own);
      if (std::isnan(seconds) || std::isnan(MeanOf(samples.baseline))) continue;
      if (no_work_[i]) continue;
      results.clear();
      for (const std::size_t run : reference) results.push_back(track.results[run]);
      cells[i].against = Speed::At(std::exp(MeanOf(samples.baseline)), results, track.headline);
      samples.repetition_spread = std::hypot(Spread(i, own), Spread(i, reference));
      suite.push_back(std::move(samples));
      judged.push_back(&cells[i]);
    }
    // The correction is for the whole table.
    Design design{.separation = Separation(Pick(dates_, reference), Pick(dates_, own))};
    design.alpha /= static_cast<double>(std::max<std::size_t>(1, groups_.size() - 1));
    const std::vector<Estimate> estimates = Judge(suite, SweepsOf(suite), design);
    for (std::size_t k = 0; k < judged.size(); ++k) {
      const Estimate& estimate = estimates[k];
      *judged[k] = {judged[k]->speed,
                    judged[k]->against,
                    std::expm1(estimate.change),
                    std::expm1(estimate.change - estimate.half_width),
                    std::expm1(estimate.change + estimate.half_width),
                    estimate.verdict};
    }
    return cells;
  }

 private:
  // Empty if the runs were whole and had no such benchmark, or skipped it.
  std::optional<Verdict> WhyNoTime(std::size_t track, const Runs& runs) const {
    std::optional<Verdict> verdict;
    for (const std::size_t run : runs) {
      const Row* result = series_.tracks[track].results[run];
      if (result != nullptr && result->status == Status::kFailed) return Verdict::kFailed;
      if (result == nullptr && !series_.runs[run]->incomplete.empty()) verdict = Verdict::kMissing;
    }
    return verdict;
  }

  double Spread(std::size_t track, const Runs& runs) const {
    const Row* result = series_.tracks[track].results[runs.front()];
    return result == nullptr ? kAbsent : result->spread;
  }

  const Series& series_;
  std::vector<Runs> groups_;
  bool against_fleet_;
  double threshold_;
  std::vector<double> dates_;
  std::vector<bool> no_work_;
  Matrix times_;
  Matrix references_;
};

}  // namespace

Breakdown BreakDown(const Series& series, const HistoryOptions& options) {
  std::map<std::string, Runs, decltype(&NaturalLess)> by_value(&NaturalLess);
  for (std::size_t run = 0; run < series.runs.size(); ++run) {
    by_value[ValueOf(series.runs[run]->context, options.by)].push_back(run);
  }
  Breakdown breakdown{
      .series = &series, .key = options.by, .against_fleet = NamesMachine(options.by)};
  std::vector<Runs> groups;
  for (const auto& [value, runs] : by_value) {
    breakdown.columns.push_back({value.empty() ? "(unset)" : value, runs.size()});
    groups.push_back(runs);
  }
  const ColumnMaker maker(series, std::move(groups), breakdown.against_fleet, options.threshold);
  ForEachInParallel(breakdown.columns.size(), [&](std::size_t column) {
    breakdown.columns[column].cells = maker.Make(column);
  });
  return breakdown;
}

}  // namespace rankbench::compare
