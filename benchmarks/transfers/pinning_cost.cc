// pinning_cost: what it takes to get pinned memory. Giving it back is off the clock.

#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include "rankbench/benchmarks/transfers/transfer.h"

namespace rankbench {
namespace {

// Both pin once before they are timed: a rank that runs out of memory in Time cannot skip alone.

// A small allocation takes a hundredth of the time where a block that other benchmarks keep has
// room for it. So that it always pins a block of its own, as a job's first one does, that room is
// filled.
class Allocations {
 public:
  Allocations(Device& device, std::size_t bytes) : device_(device), bytes_(bytes) {
    Allocate();
    const std::size_t block = device.pinned_block_bytes();
    if (bytes >= block) return;
    block_seconds_ =
        std::min({SecondsToAllocate(block), SecondsToAllocate(block), SecondsToAllocate(block)});
    most_fillers_ = kMostFilledBlocks * block / std::max(bytes, kSmallestPiece);
  }

  void Allocate() { buffer_ = device_.Allocate(Memory::kPinned, bytes_); }
  void Free() { buffer_.reset(); }
  Bytes last() const { return buffer_->bytes(); }

  // The driver does not say where an allocation came from, but its time does: a tenth of a block's
  // is midway. Room is left until two in a row are slow, since one may only have been interrupted.
  void FillRoom() {
    for (int slow = 0; slow < 2 && fillers_.size() < most_fillers_;) {
      slow = SecondsToAllocate(bytes_) > block_seconds_ / 10 ? slow + 1 : 0;
      if (slow == 0) fillers_.push_back(std::move(*buffer_));
    }
    Free();
  }

 private:
  // These bound the memory that is filled, should a driver pin small allocations quickly.
  static constexpr std::size_t kMostFilledBlocks = 32;
  static constexpr std::size_t kSmallestPiece = 512;

  double SecondsToAllocate(std::size_t bytes) {
    Free();
    const auto start = std::chrono::steady_clock::now();
    buffer_ = device_.Allocate(Memory::kPinned, bytes);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  Device& device_;
  std::size_t bytes_;
  double block_seconds_ = 0;
  std::size_t most_fillers_ = 0;
  std::vector<Buffer> fillers_;
  std::optional<Buffer> buffer_;
};

struct Pages {
  Pages(Device& device, std::size_t bytes) : buffer(device.Allocate(Memory::kPageable, bytes)) {
    Pattern::Poison().Fill(buffer.bytes(), device.stream());
    device.Pin(buffer.bytes());
  }

  Buffer buffer;
};

class PinningCost : public TransferFixture {
 protected:
  void Report(benchmark::State& state, Bytes pinned, const Measurement& time) {
    state.counters["bytes"] = static_cast<double>(pinned.size());
    state.counters["algbw_GBps"] = GigabytesPerSecond(pinned.size(), time.seconds);
    if (!checks_data()) return;
    const Pattern data = Pattern::Noise(rank());
    data.Fill(pinned, stream());
    data.Check(pinned, stream(), "the pinned memory");
  }
};

BENCHMARK_DEFINE_F(PinningCost, Allocate)(benchmark::State& state) {
  auto& allocations = Keep<Allocations>(device(), state.range(0));
  allocations.FillRoom();
  const Measurement time = Time(state, {.operation = [&] { allocations.Allocate(); },
                                        .wait = [] {},
                                        .reset = [&] { allocations.Free(); }});
  Report(state, allocations.last(), time);
  allocations.Free();
}
BENCHMARK_REGISTER_F(PinningCost, Allocate)->Name("pinning_cost/allocate");

// The pages exist already, so this is the cost of locking and mapping them alone.
BENCHMARK_DEFINE_F(PinningCost, Register)(benchmark::State& state) {
  const Bytes pages = Keep<Pages>(device(), state.range(0)).buffer.bytes();
  Lease pin;
  const Measurement time = Time(state, {.operation = [&] { pin = device().Pin(pages); },
                                        .wait = [] {},
                                        .reset = [&] { pin.reset(); }});
  Report(state, pages, time);
}
BENCHMARK_REGISTER_F(PinningCost, Register)->Name("pinning_cost/register");

}  // namespace
}  // namespace rankbench
