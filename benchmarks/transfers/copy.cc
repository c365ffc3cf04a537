// h2d_copy, d2h_copy, d2d_copy. All ranks copy at once, so a link that they share shows.

#include <fmt/format.h>

#include <algorithm>

#include "rankbench/benchmarks/transfers/transfer.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {
namespace {

// An idle GPU slows its clocks and its link, so they get time to come up to speed.
constexpr std::size_t kWarmUpBytes = 2 * kGiB;
constexpr std::size_t kMostWarmUp = 32;

// By the host's clock, up to completion: device events would miss the staging of pageable memory.
void Copy(Memory to, Memory from, std::size_t bytes, Trial& trial) {
  Stream& stream = trial.stream();
  Transfer transfer(trial, to, from, bytes);
  const std::size_t copies =
      trial.backend().gpu() ? std::min(kWarmUpBytes / bytes, kMostWarmUp) : 0;
  const auto warm_up = static_cast<std::int64_t>(copies);
  const Measurement time =
      trial.Time({.operation = [&] { transfer.Enqueue(stream); }, .warm_up = warm_up});
  trial.Count("bytes", static_cast<double>(bytes));
  trial.Count("algbw_GBps", GigabytesPerSecond(bytes, time.seconds));
  trial.CountPerRank("GBps", GigabytesPerSecond(bytes, time.own_p50_seconds));
  transfer.Check(stream);
}

void AddCopies(Suite& suite) {
  const auto add = [&](std::string_view name, Memory to, Memory from) {
    for (const std::size_t bytes : suite.Sizes(kSmallestCopy, kLargestCopy)) {
      suite.Add(fmt::format("{}/bytes:{}", name, bytes), std::bind_front(Copy, to, from, bytes));
    }
  };
  add("h2d_copy/pageable", Memory::kDevice, Memory::kPageable);
  add("h2d_copy/pinned", Memory::kDevice, Memory::kPinned);
  add("d2h_copy/pageable", Memory::kPageable, Memory::kDevice);
  add("d2h_copy/pinned", Memory::kPinned, Memory::kDevice);
  add("d2d_copy", Memory::kDevice, Memory::kDevice);
}
RANKBENCH_FAMILY(AddCopies);

}  // namespace
}  // namespace rankbench
