#include "rankbench/benchmarks/links/pairing.h"

#include <gtest/gtest.h>

#include <set>

namespace rankbench {
namespace {

// Checks on the way that partners agree and that no pair meets twice.
std::size_t CountPairs(int ranks) {
  std::set<std::pair<int, int>> pairs;
  for (const int round : PairingRounds(ranks)) {
    for (int rank = 0; rank < ranks; ++rank) {
      const auto partner = PartnerOf(rank, round, ranks);
      if (!partner) continue;
      EXPECT_EQ(PartnerOf(*partner, round, ranks), rank);
      EXPECT_TRUE(pairs.emplace(rank, *partner).second);
    }
  }
  return pairs.size() / 2;
}

TEST(Pairing, EveryTwoRanksMeetOnce) {
  for (int ranks = 1; ranks <= kMostRanksForAllPairs; ++ranks) {
    EXPECT_EQ(CountPairs(ranks), ranks * (ranks - 1) / 2) << ranks;
    EXPECT_EQ(PairingRounds(ranks).size(), ranks % 2 == 0 ? ranks - 1 : ranks);
  }
}

TEST(Pairing, ALargeJobHasALinearNumberOfPairs) { EXPECT_EQ(CountPairs(4096), 31 * 2048); }

}  // namespace
}  // namespace rankbench
