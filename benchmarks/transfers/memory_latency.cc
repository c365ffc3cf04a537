// memory_latency: one thread follows a chain of offsets, so that each load waits for the last.

#include <fmt/format.h>

#include <bit>

#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

constexpr std::size_t kLineBytes = 128;  // A GPU's cache line. The chain has one link in each.

// As in nvbandwidth. A GPU does not keep host memory in its cache from one kernel to the next.
constexpr std::size_t kHostChainBytes = 2 * kMiB;

// Of one kernel. They make its launch under 1% of the time. It is a prime, so that no number of
// kernels short of the chain's length ends where the first began.
constexpr std::uint64_t kHops = 1021;

// Line n leads to line (multiplier x n + 1) modulo their number, which visits all of them since the
// multiplier is 1 modulo 4. A GPU does not prefetch, and takes the lines in order as in
// nvbandwidth. A CPU does, and gets the multiplier of Knuth's MMIX.
Sequence ChainWords(bool on_gpu) {
  const std::uint64_t multiplier = on_gpu ? 1 : 6364136223846793005;
  return {.first = kLineBytes, .step = multiplier * sizeof(std::uint64_t)};
}

class PointerChain {
 public:
  PointerChain(const Fixture& fixture, Memory kind, std::size_t bytes)
      : kernels_(KernelsOf(fixture.device())),
        stream_(fixture.stream()),
        words_(ChainWords(fixture.backend().gpu().has_value())),
        buffer_(fixture.device().Allocate(kind, bytes)),
        offset_(fixture.device()) {
    kernels_.Write(buffer_.bytes(), words_, stream_);
    offset_.Set(0, stream_);
  }

  // It goes on where the last one stopped, so it meets the line that was used longest ago.
  void Enqueue() {
    kernels_.Chase(buffer_.bytes(), kHops, offset_, stream_);
    unchecked_hops_ += kHops;
  }

  void Check() {
    const std::size_t bytes = buffer_.bytes().size();
    for (unchecked_hops_ %= bytes / kLineBytes; unchecked_hops_ > 0; --unchecked_hops_) {
      expected_ = words_[expected_ / sizeof expected_] % bytes;
    }
    if (const std::uint64_t found = offset_.Get(stream_); found != expected_) {
      throw WrongData(
          fmt::format("wrong data in the chain: it led to byte {}, not {}", found, expected_));
    }
  }

 private:
  Kernels& kernels_;
  Stream& stream_;
  Sequence words_;
  Buffer buffer_;
  DeviceWord offset_;
  std::uint64_t unchecked_hops_ = 0;
  std::uint64_t expected_ = 0;
};

class MemoryLatency : public Fixture {
 public:
  FamilyInfo Describe() const override {
    return {.counters = {{"ns", "ns", Better::kLower, true, "latency"}}, .health = true};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (!suite.quick()) suite.Add(registered);
  }

 protected:
  void Measure(benchmark::State& state, Memory kind, std::size_t bytes) {
    auto& chain = Keep<PointerChain>(*this, kind, bytes);
    const Measurement time = Time(
        state,
        {.mode = Mode::kPipelined, .operation = [&] { chain.Enqueue(); }, .share = 1.0 / kHops});

    state.counters["ns"] = time.seconds * 1e9;
    CountPerRank(state, "ns", time.own_seconds * 1e9);
    chain.Check();
  }
};

BENCHMARK_DEFINE_F(MemoryLatency, OfHost)(benchmark::State& state) {
  Measure(state, Memory::kPinned, kHostChainBytes);
}
BENCHMARK_REGISTER_F(MemoryLatency, OfHost)->Name("memory_latency/host");

BENCHMARK_DEFINE_F(MemoryLatency, OfDevice)(benchmark::State& state) {
  Measure(state, Memory::kDevice, std::bit_ceil(4 * device().cache_bytes()));
}
BENCHMARK_REGISTER_F(MemoryLatency, OfDevice)->Name("memory_latency/device");

}  // namespace
}  // namespace rankbench
