#include "rankbench/common/judge/peers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace rankbench {
namespace {

// The first `slow` of `count` peers take `factor` times as long.
std::vector<double> PeerTimes(int count, int slow, double factor, double noise, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> logarithms(count);
  for (int i = 0; i < count; ++i) {
    const double scatter = static_cast<double>(random() % 2001) / 1000 - 1;
    logarithms[i] = noise * scatter + (i < slow ? std::log(factor) : 0);
  }
  return logarithms;
}

auto CountSlow(const std::vector<double>& logarithms, Healthy healthy = Healthy::kSome) {
  const double limit = StandardOf(logarithms, std::log(1.15), healthy).limit;
  return std::ranges::count_if(logarithms, [&](double value) { return value > limit; });
}

TEST(PeerStandard, FindsSlowPeersEvenIfTheyAreThreeInFour) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    for (const int count : {4, 8, 100}) {
      for (int slow = 0; slow <= std::min(count - 2, count * 3 / 4); ++slow) {
        EXPECT_EQ(CountSlow(PeerTimes(count, slow, 1.3, 0.025, seed)), slow)
            << count << ' ' << seed;
      }
    }
  }
}

TEST(PeerStandard, OneLuckyPeerMakesNobodySlow) {
  for (const int count : {3, 4, 8, 100}) EXPECT_EQ(CountSlow(PeerTimes(count, 1, 0.5, 0.02, 1)), 0);
}

TEST(PeerStandard, OfTwoTheFasterIsTheStandard) { EXPECT_EQ(CountSlow({0, kAbsent, 1}), 1); }

TEST(PeerStandard, AFewFasterLinksDoNotMakeTheRestSlow) {
  EXPECT_EQ(CountSlow(PeerTimes(6, 4, 3, 0.02, 1), Healthy::kHalf), 0);
  EXPECT_EQ(CountSlow(PeerTimes(6, 3, 3, 0.02, 1), Healthy::kHalf), 3);
}

TEST(PeerStandard, ManyPeersThatScatterWidelyAreAllHealthy) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    EXPECT_EQ(CountSlow(PeerTimes(100, 0, 1, 0.3, seed)), 0);
  }
}

}  // namespace
}  // namespace rankbench
