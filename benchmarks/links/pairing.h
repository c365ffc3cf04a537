// Who meets whom in each round of pair_bandwidth.
//
// A round is either within every host, or between hosts. There, whole hosts are paired and the
// local index is shifted. NCCL sends by the adapter of the destination's local index, so two ranks
// of a host whose partners have the same index would share an adapter, and both look slow.

#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "rankbench/common/base/layout.h"

namespace rankbench {

// Up to this many ranks, every two of them meet. More ranks play as many rounds as so many would,
// so that the pairs grow linearly.
inline constexpr int kMostRanksForAllPairs = 32;

// A link is a finding below 74% of the speed of its like, so that noise does not hide one at 70%.
inline constexpr double kSlowLinkFactor = 1.35;

struct PairingRound {
  int number = 0;  // In the benchmark's name.
  bool within_hosts = false;
  int turn = 0;   // Of the round robin among a host's ranks, or among the hosts.
  int shift = 0;  // Between hosts only.
};

class Pairing {
 public:
  explicit Pairing(const Layout& layout) : layout_(layout) {}

  std::vector<PairingRound> Rounds() const {
    if (layout_.ranks() == 1) return {{.within_hosts = true}};
    std::vector<PairingRound> rounds =
        layout_.ranks() <= kMostRanksForAllPairs ? AllRounds() : SpreadRounds();
    // Names are promised, so a large job's rounds are numbered over those of a whole round robin.
    const int played = static_cast<int>(rounds.size());
    const int all = std::max(played, Turns(layout_.ranks()));
    for (int i = 0; i < played; ++i) rounds[i].number = i * all / played;
    return rounds;
  }

  // Empty for a rank that sits the round out.
  std::optional<int> PartnerOf(int rank, const PairingRound& round) const {
    const int host = layout_.HostOf(rank);
    const int local = layout_.LocalRank(rank);
    const auto other = round.within_hosts ? host : Opponent(host, round.turn, layout_.hosts());
    if (!other) return std::nullopt;
    const auto theirs = round.within_hosts ? Opponent(local, round.turn, Size(host))
                                           : Shifted(local, round.shift, host, *other);
    return theirs ? std::optional(layout_.RanksOn(*other)[*theirs]) : std::nullopt;
  }

 private:
  static int Turns(int players) { return players == 1 ? 0 : players - 1 + players % 2; }

  // The circle method: the last seat stays, and the others meet across the circle. With an odd
  // number of players, one sits each turn out.
  static std::optional<int> Opponent(int player, int turn, int players) {
    const int last = Turns(players);
    if (turn >= last) return std::nullopt;
    int opponent = turn;
    if (player != last) opponent = player == turn ? last : (2 * turn - player + last) % last;
    return opponent < players ? std::optional(opponent) : std::nullopt;
  }

  int Size(int host) const { return static_cast<int>(layout_.RanksOn(host).size()); }

  // The index on `other` that `local` of `host` meets. A smaller host meets the larger in blocks of
  // its own size, one after another: towards an index that it lacks, a rank uses its own adapter,
  // which must not be the adapter of another rank's destination.
  std::optional<int> Shifted(int local, int shift, int host, int other) const {
    const int block = std::min(Size(host), Size(other));
    const int first = shift / block * block;
    if (std::pair(Size(host), host) < std::pair(Size(other), other)) {
      const int theirs = first + (local + shift) % block;
      return theirs < Size(other) ? std::optional(theirs) : std::nullopt;
    }
    if (local < first || local >= first + block) return std::nullopt;
    return (local + block - shift % block) % block;
  }

  int TurnsWithinHosts() const {
    int most = 0;
    for (int host = 0; host < layout_.hosts(); ++host) most = std::max(most, Turns(Size(host)));
    return most;
  }

  // After so many, every rank of a host has met every rank of the host that it meets in `turn`.
  int Shifts(int turn) const {
    int most = 0;
    for (int host = 0; host < layout_.hosts(); ++host) {
      if (const auto other = Opponent(host, turn, layout_.hosts())) {
        const int block = std::min(Size(host), Size(*other));
        most = std::max(most, (Size(host) + block - 1) / block * block);
      }
    }
    return most;
  }

  std::vector<PairingRound> AllRounds() const {
    std::vector<PairingRound> rounds(TurnsWithinHosts());
    for (int turn = 0; PairingRound& round : rounds) round = {.within_hosts = true, .turn = turn++};
    for (int turn = 0; turn < Turns(layout_.hosts()); ++turn) {
      for (int shift = 0; shift < Shifts(turn); ++shift) {
        rounds.push_back({.turn = turn, .shift = shift});
      }
    }
    return rounds;
  }

  // Of several hosts, the rounds within them get at most half.
  std::vector<PairingRound> SpreadRounds() const {
    std::vector<PairingRound> rounds(kMostRanksForAllPairs - 1);
    const int played = static_cast<int>(rounds.size());
    const int turns = TurnsWithinHosts();
    const int within = std::min(turns, layout_.hosts() == 1 ? played : played / 2);
    for (int i = 0; i < within; ++i) rounds[i] = {.within_hosts = true, .turn = i * turns / within};
    for (int i = 0; within + i < played; ++i) {
      const int turn = i * Turns(layout_.hosts()) / (played - within);
      rounds[within + i] = {.turn = turn, .shift = i % Shifts(turn)};
    }
    return rounds;
  }

  const Layout& layout_;
};

}  // namespace rankbench
