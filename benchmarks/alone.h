// GPUs behind one PCIe switch slow each other down by design. So that none of them is accused for
// it, a benchmark whose ranks or pairs all move data at once lets each do so again by itself:
//
//   const Measurement time = Time(state, {.operation = copy});
//   CountRanksAlone(*this, state, bytes, time, copy);

#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>

#include "rankbench/common/base/layout.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// Every rank of the fixture's group must call it, with its `partner` there or else its own number.
// Returns this rank's best time for `transfer`, which must wait for its work, while nobody else on
// its host runs one. That is 0 where it is not measured: between a case's first and last slice, for
// sizes that name no slow part, and where nobody else has run beside it.
inline double SecondsAlone(const Fixture& fixture, int partner, std::size_t bytes,
                           const Measurement& together, const std::function<void()>& transfer) {
  if (!fixture.checks_data() || bytes < kMiB || fixture.ranks() == 1) return 0;
  const Group& group = fixture.group();
  const Layout layout(group.AllGather(HostName()));
  const int own_turn = layout.LocalRank(std::min(fixture.rank(), partner));
  const int last_turn = static_cast<int>(group.Max(own_turn));
  if (last_turn == 0) return 0;

  // The first of several brings an idle link up to speed, and so does the start of a long one.
  constexpr double kLongSeconds = 0.05;
  const int tries = together.seconds < kLongSeconds ? 3 : 1;
  double best = 0;
  for (int turn = 0; turn <= last_turn; ++turn) {
    group.Barrier();
    for (int i = 0; turn == own_turn && i < tries; ++i) {
      const auto start = std::chrono::steady_clock::now();
      transfer();
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
      best = i == 0 ? spent.count() : std::min(best, spent.count());
    }
  }
  group.Barrier();
  return best;
}

// For ranks that each queue a transfer of `bytes` on their main stream.
inline void CountRanksAlone(const Fixture& fixture, benchmark::State& state, std::size_t bytes,
                            const Measurement& together, const std::function<void()>& enqueue) {
  const double seconds = SecondsAlone(fixture, fixture.rank(), bytes, together, [&] {
    enqueue();
    fixture.stream().Wait();
  });
  if (seconds == 0) return;
  fixture.CountPerRank(state, kAloneRate, GigabytesPerSecond(bytes, seconds));
  state.counters[kAloneRate] = GigabytesPerSecond(bytes, fixture.group().Max(seconds));
}

// Only for a pair that others have held back, so that the tables of other hosts stay short.
inline void CountPairAlone(benchmark::State& state, int first, int second, std::size_t bytes,
                           double seconds_alone, double seconds_together) {
  constexpr double kLeastGain = 1.1;
  if (seconds_alone == 0 || seconds_alone * kLeastGain > seconds_together) return;
  state.counters[PartCounter{"pair", {first, second}, kAloneRate}.Format()] =
      GigabytesPerSecond(bytes, seconds_alone);
}

}  // namespace rankbench
