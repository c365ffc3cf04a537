#include "rankbench/benchmarks/links/pairing.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "rankbench/common/result/part_counter.h"
#include "rankbench/fixtures/findings/outliers.h"

namespace rankbench {
namespace {

using Pairs = std::set<std::pair<int, int>>;

// The ranks are dealt to the hosts in turn, so that a rank's number is not its place.
Layout LayoutOf(std::vector<int> sizes) {
  std::vector<std::string> names;
  while (std::ranges::max(sizes) > 0) {
    for (std::size_t host = 0; host < sizes.size(); ++host) {
      if (sizes[host]-- > 0) names.push_back(std::to_string(host));
    }
  }
  return Layout(names);
}

// What all rounds use. A GPU or an adapter is a host and a local index.
struct Usage {
  Pairs pairs;
  int meetings = 0;
  Pairs gpus_within_hosts;
  Pairs gpus_between_hosts;
  Pairs adapters;
};

// Checks on the way that partners agree, and that no round sends twice by one adapter. As in NCCL,
// a send takes the adapter of the destination's local index, or the sender's own for want of that.
void Play(const Layout& layout, const PairingRound& round, Usage& usage) {
  const Pairing pairing(layout);
  const int meetings_before = usage.meetings;
  Pairs sending;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    const auto partner = pairing.PartnerOf(rank, round);
    if (!partner) continue;
    const int host = layout.HostOf(rank);
    ASSERT_NE(partner, rank);
    ASSERT_EQ(pairing.PartnerOf(*partner, round), rank);
    ASSERT_EQ(layout.HostOf(*partner) == host, round.within_hosts);
    if (rank < *partner) {
      usage.pairs.emplace(rank, *partner);
      ++usage.meetings;
    }
    const int own = layout.LocalRank(rank);
    (round.within_hosts ? usage.gpus_within_hosts : usage.gpus_between_hosts).emplace(host, own);
    if (round.within_hosts) continue;
    const int theirs = layout.LocalRank(*partner);
    const int adapter = theirs < std::ssize(layout.RanksOn(host)) ? theirs : own;
    ASSERT_TRUE(sending.emplace(host, adapter).second) << "round " << round.number;
  }
  EXPECT_GT(usage.meetings, meetings_before) << "round " << round.number << " is empty";
  usage.adapters.merge(sending);
}

Usage PlayAll(const Layout& layout) {
  SCOPED_TRACE(layout.Shape());
  Usage usage;
  for (const PairingRound& round : Pairing(layout).Rounds()) Play(layout, round, usage);
  if (const int ranks = layout.ranks(); ranks <= kMostRanksForAllPairs) {
    EXPECT_EQ(usage.pairs.size(), ranks * (ranks - 1) / 2);
    EXPECT_EQ(usage.meetings, usage.pairs.size());
  }
  return usage;
}

TEST(Pairing, NoRoundUsesAnAdapterTwiceAndEveryGpuAndAdapterIsCovered) {
  for (int hosts = 2; hosts <= 64; ++hosts) {
    for (int each = 1; each <= 8; ++each) {
      SCOPED_TRACE(testing::Message() << hosts << 'x' << each);
      const Usage usage = PlayAll(LayoutOf(std::vector(hosts, each)));
      EXPECT_EQ(usage.meetings, usage.pairs.size());
      EXPECT_EQ(usage.gpus_within_hosts.size(), each == 1 ? 0 : hosts * each);
      EXPECT_EQ(usage.gpus_between_hosts.size(), hosts * each);
      EXPECT_EQ(usage.adapters.size(), hosts * each);
    }
  }
}

TEST(Pairing, NorOnUnequalHosts) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int draw = 0; draw < 200; ++draw) {
    std::vector<int> sizes(2 + random() % 9);
    for (int& size : sizes) size = 1 + static_cast<int>(random() % 8);
    PlayAll(LayoutOf(sizes));
  }
}

TEST(Pairing, OnOneHostEveryTwoRanksMeetOnce) {
  for (int ranks = 2; ranks <= kMostRanksForAllPairs; ++ranks) PlayAll(LayoutOf({ranks}));
}

TEST(Pairing, ALargeJobHasALinearNumberOfPairs) {
  EXPECT_EQ(PlayAll(LayoutOf(std::vector(512, 8))).pairs.size(), 31 * 2048);
  EXPECT_EQ(PlayAll(LayoutOf({128, 128})).pairs.size(), 31 * 128);
  EXPECT_EQ(PlayAll(LayoutOf({128})).pairs.size(), 31 * 64);
}

// The links that get named where each varies by up to `noise`, and `slow` runs at 70%.
std::vector<std::vector<int>> NamedLinks(const Layout& layout, const Pairs& links, double noise,
                                         std::pair<int, int> slow, std::mt19937& random) {
  Row row{.name = Name::Parse("pairs/round:0/bytes:67108864")};
  for (const auto& [a, b] : links) {
    row.counters[PartCounter{"pair", {a, b}, "GBps"}.Format()] =
        (layout.HostOf(a) == layout.HostOf(b) ? 350 : 45) * (std::pair(a, b) == slow ? 0.7 : 1) *
        std::uniform_real_distribution(1 - noise, 1 + noise)(random);
  }
  const CounterInfo rate{"GBps", "GB/s", Better::kHigher, false, "", kSlowLinkFactor};
  std::vector<std::vector<int>> named;
  for (const Outlier& outlier : FindOutliers(std::vector{Row(row)}, {{"pairs", {{rate}}}}, layout,
                                             /*ranks_take_turns=*/false)) {
    named.push_back(outlier.ids);
  }
  return named;
}

TEST(Pairing, ALinkAtSeventyPercentIsNamedAndNoHealthyOne) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [hosts, each] : {std::pair(1, 8), {2, 2}, {2, 8}, {3, 8}, {5, 1}, {16, 8}}) {
    const Layout layout = LayoutOf(std::vector(hosts, each));
    const Pairs links = PlayAll(layout).pairs;
    for (int draw = 0; draw < 10; ++draw) {
      EXPECT_TRUE(NamedLinks(layout, links, 0.1, {}, random).empty()) << layout.Shape();
      const auto slow = *std::next(links.begin(), static_cast<int>(random() % links.size()));
      EXPECT_EQ(NamedLinks(layout, links, 0.02, slow, random),
                (std::vector<std::vector<int>>{{slow.first, slow.second}}))
          << layout.Shape();
    }
  }
}

TEST(Pairing, TheRoundsOfRelease010KeepTheirNumbers) {
  for (const std::vector<int>& sizes :
       {std::vector{1}, {3}, {8, 8}, {8, 8, 8}, {3, 2}, {8, 8, 8, 8, 8}, {100}}) {
    const Layout layout = LayoutOf(sizes);
    std::set<int> numbers;
    for (const PairingRound& round : Pairing(layout).Rounds()) numbers.insert(round.number);
    const int all = layout.ranks() - 1 + layout.ranks() % 2;
    const int played = std::min(all, 31);
    for (int i = 0; i < played; ++i) EXPECT_TRUE(numbers.contains(i * all / played)) << all;
  }
}

}  // namespace
}  // namespace rankbench
