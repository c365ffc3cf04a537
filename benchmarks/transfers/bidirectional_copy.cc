// bidirectional_copy: to the device and back at once, on two streams.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rankbench/benchmarks/transfers/transfer.h"
#include "rankbench/common/base/statistics.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {
namespace {

// The host sees only when both directions have ended, so events time each of them.
struct Direction {
  Direction(Trial& trial, const char* counter_name, Memory to, Memory from, std::size_t bytes)
      : counter(counter_name),
        transfer(trial, to, from, bytes),
        stream(trial.device().NewStream()) {}

  void Enqueue() {
    auto start = stream->Record();
    transfer.Enqueue(*stream);
    spans.emplace_back(std::move(start), stream->Record());
  }

  double MeanSeconds() const {
    std::vector<double> seconds;
    seconds.reserve(spans.size());
    for (const auto& [start, end] : spans) seconds.push_back(end->SecondsSince(*start));
    return Mean(seconds);
  }

  const char* counter;
  Transfer transfer;
  std::unique_ptr<Stream> stream;
  std::vector<std::pair<std::unique_ptr<Event>, std::unique_ptr<Event>>> spans;
};

void CopyBothWays(std::size_t bytes, Trial& trial) {
  std::array both = {Direction(trial, "h2d_GBps", Memory::kDevice, Memory::kPinned, bytes),
                     Direction(trial, "d2h_GBps", Memory::kPinned, Memory::kDevice, bytes)};
  const auto on_both = [&](auto action) {
    return [&, action] { std::ranges::for_each(both, action); };
  };
  const Measurement time =
      trial.Time({.operation = on_both([](Direction& way) { way.Enqueue(); }),
                  .wait = on_both([](Direction& way) { way.stream->Wait(); }),
                  .begin_pass = on_both([](Direction& way) { way.spans.clear(); })});
  trial.Count("bytes", static_cast<double>(bytes));
  trial.Count("algbw_GBps", GigabytesPerSecond(2 * bytes, time.seconds));
  for (const Direction& way : both) {
    trial.Count(way.counter, GigabytesPerSecond(bytes, trial.group().Max(way.MeanSeconds())));
  }
  for (Direction& way : both) way.transfer.Check(*way.stream);
}

void AddBidirectionalCopies(Suite& suite) {
  for (const std::size_t bytes : suite.Sizes(kSmallestCopy, kLargestCopy)) {
    suite.Add(fmt::format("bidirectional_copy/pinned/bytes:{}", bytes),
              std::bind_front(CopyBothWays, bytes));
  }
}
RANKBENCH_FAMILY(AddBidirectionalCopies);

}  // namespace
}  // namespace rankbench
