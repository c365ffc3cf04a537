#pragma once

#include <optional>
#include <vector>

namespace rankbench {

// Up to this many ranks, every two of them meet.
inline constexpr int kMostRanksForAllPairs = 32;

// The rounds of a round-robin tournament to play: all of them, or for more ranks a fixed number
// that are spread over it, so that the pairs grow linearly.
inline std::vector<int> PairingRounds(int ranks) {
  const int all = ranks - 1 + ranks % 2;
  const int played = all < kMostRanksForAllPairs ? all : kMostRanksForAllPairs - 1;
  std::vector<int> rounds(played);
  for (int i = 0; i < played; ++i) rounds[i] = i * all / played;
  return rounds;
}

// Whom `rank` meets in `round`. With an odd number of ranks, one sits each round out.
inline std::optional<int> PartnerOf(int rank, int round, int ranks) {
  // The circle method: the last seat stays, and the others meet across the circle.
  const int last = ranks - 1 + ranks % 2;
  int partner = round;
  if (rank != last) partner = rank == round ? last : (2 * round - rank + last) % last;
  return partner < ranks ? std::optional(partner) : std::nullopt;
}

}  // namespace rankbench
