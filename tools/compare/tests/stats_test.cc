#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <deque>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/commands/calibrate/calibration.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/stats/distributions.h"
#include "rankbench/tools/compare/stats/judge.h"
#include "rankbench/tools/compare/stats/steps.h"

namespace rankbench::compare {
namespace {

std::vector<double> Logs(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  return values;
}

// Launches of a made-up machine: benchmarks differ in noise, and share a drifting part of it.
Matrix Simulate(std::size_t launches, double typical_noise, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> drift(launches);
  for (std::size_t i = 1; i < launches; ++i) drift[i] = 0.7 * drift[i - 1] + 0.4 * normal(random);
  Matrix times(40);
  for (auto& benchmark : times) {
    const double noise = typical_noise * std::exp(0.5 * normal(random));
    for (const double shared : drift) benchmark.push_back(noise * (shared + 0.8 * normal(random)));
  }
  return times;
}

// The expected values are from scipy.stats and scipy.special.
TEST(Distributions, AgreeWithScipy) {
  EXPECT_NEAR(StudentTail(2, 8), 0.04025811897863131, 1e-12);
  EXPECT_NEAR(StudentTail(3.7, 12), 0.0015178854822405757, 1e-12);
  EXPECT_NEAR(StudentTail(0.5, 1), 0.35241638234956674, 1e-12);
  EXPECT_NEAR(StudentTail(6, 9.25), 9.066979978852356e-05, 1e-12);
  EXPECT_NEAR(StudentCritical(0.025, 8), 2.3060041352041662, 1e-8);
  EXPECT_NEAR(StudentCritical(0.001, 12), 3.9296332646264918, 1e-8);
  EXPECT_NEAR(StudentCritical(0.025, 1), 12.706204736174705, 1e-8);
  EXPECT_NEAR(StudentCritical(0.025, 9.25), 2.252871560216632, 1e-8);
  EXPECT_NEAR(QuantileOfVariance(0.5, 1), 0.454936423119572, 1e-12);
  EXPECT_NEAR(QuantileOfVariance(0.5, 8), 0.9180151872127242, 1e-12);
  EXPECT_NEAR(VarianceOfLogVariance(1), 4.93480220054468, 1e-12);
  EXPECT_NEAR(VarianceOfLogVariance(8), 0.28382295573711525, 1e-12);
}

TEST(Distributions, HolmStepsDownAndNeverDecreases) {
  EXPECT_EQ(AdjustByHolm(std::vector{0.5, 0.0625, 0.03125, 0.078125}),
            (std::vector{0.5, 0.1875, 0.125, 0.1875}));
}

TEST(Judge, OneBenchmarkGetsTheIntervalOfScipysTTest) {
  const std::vector<Samples> suite = {
      {.baseline = Logs({100, 103, 98, 101, 99}), .contender = Logs({112, 109, 115, 110, 113})}};
  const Estimate estimate = Judge(suite, {}, {.separation = 0}).front();
  EXPECT_EQ(estimate.verdict, Verdict::kRegressed);
  EXPECT_NEAR(estimate.change - estimate.half_width, 0.07995454038970579, 1e-12);
  EXPECT_NEAR(estimate.change + estimate.half_width, 0.13906147822153286, 1e-12);
}

TEST(Judge, CorrectsForTheNumberOfBenchmarks) {
  const Samples quiet = {.baseline = Logs({95, 100, 105}), .contender = Logs({100, 105, 95})};
  std::vector<Samples> suite = {{.baseline = quiet.baseline, .contender = Logs({109, 115, 121})}};
  EXPECT_EQ(Judge(suite, {}, {.separation = 0}).front().verdict, Verdict::kRegressed);
  suite.resize(9, quiet);
  EXPECT_EQ(Judge(suite, {}, {.separation = 0}).front().verdict, Verdict::kInconclusive);
}

TEST(Judge, DatesTellHowTheSidesRan) {
  EXPECT_EQ(Separation(std::vector{1.0, 4.0}, std::vector{2.0, 3.0}), 0);
  EXPECT_EQ(Separation(std::vector{3.0, 4.0}, std::vector{1.0, 2.0}), 1);
  EXPECT_EQ(Separation(std::vector{1.0, 1.0}, std::vector{1.0, 1.0}), 1);
  EXPECT_EQ(Separation(std::vector{1.0, kAbsent}, std::vector{2.0, 3.0}), 1);
}

// Five launches a side of the simulated machine, with its first `benchmarks` benchmarks.
std::vector<Samples> SimulateSides(std::size_t benchmarks, double typical_noise, unsigned seed) {
  std::vector<Samples> suite;
  for (const std::vector<double>& times : Simulate(10, typical_noise, seed)) {
    suite.push_back({.baseline = {times.begin(), times.begin() + 5},
                     .contender = {times.begin() + 5, times.end()}});
  }
  suite.resize(benchmarks);
  return suite;
}

// The changes are under kPlainChange, so the test itself has to find them.
TEST(Judge, OneSlowLaunchNeverHidesAClearRegression) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::vector<Samples> suite = SimulateSides(std::array{1, 4, 40}[seed % 3], 0.004, seed);
    for (std::size_t i = 0; i < (seed % 2 == 0 ? 1 : suite.size()); ++i) {
      for (double& value : suite[i].contender) value += std::log(1.15);
    }
    ASSERT_EQ(Judge(suite, {}, {}).front().verdict, Verdict::kRegressed) << seed;
    for (const auto side : {&Samples::baseline, &Samples::contender}) {
      for (const double factor : {1.01, 1.03, 1.05, 1.1, 1.15, 1.3, 2.0, 1000.0}) {
        std::vector<Samples> spoilt = suite;
        for (Samples& samples : spoilt) (samples.*side)[seed % 5] += std::log(factor);
        EXPECT_EQ(Judge(spoilt, {}, {}).front().verdict, Verdict::kRegressed)
            << "seed " << seed << ", factor " << factor;
      }
    }
  }
}

TEST(Judge, FiveLaunchesThatAreAllAFifthSlowerAlwaysFail) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const double noise = std::array{0.01, 0.1, 0.5, 2.0}[seed % 4];
    std::vector<Samples> suite = SimulateSides(1 + seed % 40, noise, seed);
    Samples& slowed = suite.front();
    const double shift =
        std::ranges::max(slowed.baseline) + std::log(1.2) - std::ranges::min(slowed.contender);
    for (double& value : slowed.contender) value += shift;
    suite.back().is_reference = seed % 3 == 0;
    EXPECT_EQ(Judge(suite, {}, {}).front().verdict, Verdict::kRegressed) << seed;
    for (Samples& samples : suite) std::swap(samples.baseline, samples.contender);
    EXPECT_EQ(Judge(suite, {}, {}).front().verdict, Verdict::kImproved) << seed;
  }
}

TEST(Judge, ALaunchAsFastAsTheBaselineIsEvidenceAndStays) {
  const std::vector<Samples> suite = {
      {.baseline = Logs({100, 101, 99, 100, 100}), .contender = Logs({140, 141, 100, 140, 139})}};
  EXPECT_TRUE(Judge(suite, {}, {}).front().outliers.empty());
}

TEST(Calibrate, FalseAlarmsStayRareOnQuietAndNoisyMachines) {
  const auto calibrate = [](const Matrix& logarithms, int draws) {
    std::deque<Row> rows;
    Recording recording;
    for (const std::vector<double>& times : logarithms) {
      Track& track = recording.benchmarks.emplace_back(Track{.name = Name::Parse("name")});
      for (const double time : times) {
        track.results.push_back(&rows.emplace_back(Row{.seconds = std::exp(time)}));
      }
    }
    return Calibrate(recording, {.draws = draws});
  };
  const Calibration quiet = calibrate(Simulate(400, 0.005, 1), 100);
  const Calibration noisy = calibrate(Simulate(400, 0.06, 2), 300);
  for (std::size_t way = 0; way < 3; ++way) {
    EXPECT_EQ(quiet.schedules.at(way).false_alarms, 0);
    EXPECT_EQ(quiet.schedules.at(way).undecided, 0);
    EXPECT_GT(noisy.schedules.at(way).undecided, 0.8);
    EXPECT_EQ(quiet.schedules.at(way).Resolution(), 0.075);
    EXPECT_LE(noisy.schedules.at(way).false_alarms, 0.06);
    EXPECT_GE(noisy.schedules.at(way).Resolution(), 0.2);
  }
}

TEST(FindChanges, FindsOnlyWhatIsPlantedInALongDriftingHistory) {
  Matrix times = Simulate(300, 0.015, 3);
  for (std::size_t run = 120; run < 130; ++run) times[7][run] += 0.3;
  for (std::size_t run = 120; run < 150; ++run) times[9][run] += 0.3;
  times[8][200] += 2;
  std::vector<std::pair<std::size_t, std::size_t>> steps;
  std::vector<std::vector<std::size_t>> episodes;
  const auto changes = FindChanges(times, {}, std::vector<bool>(300), 0.05);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    for (const Step& step : changes[i].steps) steps.emplace_back(i, step.first_run);
    for (const Episode& episode : changes[i].episodes) {
      episodes.push_back({i, episode.start.first_run, episode.next_run});
    }
  }
  EXPECT_EQ(steps, (decltype(steps){{9, 120}, {9, 150}}));
  EXPECT_EQ(episodes, (decltype(episodes){{7, 120, 130}}));
}

TEST(NaturalLess, OrdersVersionsByTheirNumbers) {
  std::vector<std::string_view> versions = {"2.10.3", "node10", "2.9.6", "2.9", "node9", "2.09.7"};
  std::ranges::sort(versions, NaturalLess);
  EXPECT_EQ(versions, (decltype(versions){"2.9", "2.9.6", "2.09.7", "2.10.3", "node9", "node10"}));
}

}  // namespace
}  // namespace rankbench::compare
