#include "rankbench/tools/compare/stats/steps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <random>
#include <utility>
#include <vector>

namespace rankbench::compare {
namespace {

// Flat benchmarks, each of which is 10% to 20% slower on one night in ten.
Matrix WithSlowNights(std::size_t benchmarks, std::size_t runs, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(0, 0.005);
  std::bernoulli_distribution is_slow(0.1);
  std::uniform_real_distribution<double> slowdown(0.1, 0.18);
  Matrix times(benchmarks, std::vector<double>(runs));
  for (std::vector<double>& row : times) {
    for (double& time : row) {
      time = noise(random);
      if (is_slow(random)) time += slowdown(random);
    }
  }
  return times;
}

std::vector<Changes> ChangesIn(const Matrix& times) {
  return FindChanges(times, {}, std::vector<bool>(times.front().size()), 0.05);
}

// One benchmark without noise, from pairs of a number of runs and their level.
Changes ChangesInLevels(const std::vector<std::pair<std::size_t, double>>& levels) {
  std::vector<double> times;
  for (const auto& [runs, level] : levels) times.insert(times.end(), runs, level);
  return ChangesIn({times}).front();
}

TEST(FindChanges, SlowNightsThatFallTogetherAreNoLevel) {
  const auto changes = ChangesIn(WithSlowNights(100, 200, 1));
  EXPECT_LE(std::ranges::count_if(changes,
                                  [](const Changes& each) {
                                    return !each.steps.empty() || !each.episodes.empty() ||
                                           each.newest;
                                  }),
            1);
}

TEST(FindChanges, AStepNoLargerThanTheSlowNightsIsFoundOnceItHasLasted) {
  Matrix times = WithSlowNights(30, 100, 1);
  for (std::size_t i = 0; i < times.size(); ++i) {
    for (std::size_t run = 60 + i; run < 100; ++run) times[i][run] += 0.14;
  }
  const auto changes = ChangesIn(times);
  for (std::size_t i = 0; i < changes.size(); ++i) {
    ASSERT_EQ(changes[i].steps.size(), 1) << i;
    // Slow nights just before a step cannot be told from it.
    EXPECT_NEAR(changes[i].steps.front().first_run, 60 + i, 3) << i;
  }
}

TEST(FindChanges, WhatIsFarBeyondTheSlowNightsStandsOutAtOnceAndIsAStepAfterTwoRuns) {
  Matrix times = WithSlowNights(2, 100, 1);
  times[0][99] = times[1][98] = times[1][99] = 0.5;
  const auto changes = ChangesIn(times);
  EXPECT_TRUE(changes[0].steps.empty());
  EXPECT_NEAR(changes[0].newest.value().Change(), 0.65, 0.01);
  ASSERT_EQ(changes[1].steps.size(), 1);
  EXPECT_EQ(changes[1].steps.front().first_run, 98);
  EXPECT_FALSE(changes[1].newest);
}

TEST(FindChanges, OnlyRecentBadNightsKeepTheNewestFromStandingOut) {
  EXPECT_TRUE(ChangesInLevels({{20, 0}, {1, 1}, {20, 0}, {1, 1}, {200, 0}, {1, 0.5}}).newest);
  EXPECT_FALSE(ChangesInLevels({{200, 0}, {1, 1}, {20, 0}, {1, 1}, {20, 0}, {1, 0.5}}).newest);
}

TEST(FindChanges, APartialRepairLeavesAStepFromTheStartOfTheEpisode) {
  const Changes changes = ChangesInLevels({{40, 0}, {5, 0.7}, {40, 0.2}});
  ASSERT_EQ(changes.episodes.size(), 1);
  ASSERT_EQ(changes.steps.size(), 1);
  EXPECT_EQ(changes.steps.front().first_run, 40);
  EXPECT_NEAR(changes.steps.front().after, 0.2, 1e-9);
}

TEST(FindChanges, AnEpisodeOfSeveralLevelsIsOne) {
  const Changes changes = ChangesInLevels({{40, 0}, {6, 0.3}, {4, 0.7}, {40, 0}});
  EXPECT_TRUE(changes.steps.empty());
  ASSERT_EQ(changes.episodes.size(), 1);
  EXPECT_EQ(changes.episodes.front().start.first_run, 40);
  EXPECT_EQ(changes.episodes.front().next_run, 50);
}

TEST(FindChanges, ASlowdownThatComesBackAfterABriefRecoveryIsStillAStep) {
  const Changes changes = ChangesInLevels({{60, 0}, {20, 0.3}, {4, 0}, {20, 0.3}});
  ASSERT_EQ(changes.steps.size(), 1);
  EXPECT_EQ(changes.steps.front().first_run, 60);
}

}  // namespace
}  // namespace rankbench::compare
