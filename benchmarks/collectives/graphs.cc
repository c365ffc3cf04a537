#include "rankbench/benchmarks/collectives/graphs.h"

#include <algorithm>

namespace rankbench {
namespace {

constexpr std::size_t kMostCallsInGraph = 20;
constexpr std::size_t kMostGraphs = 64;

}  // namespace

Graphs::Graphs(Device& device, std::size_t slots, const std::function<void()>& call)
    : stream_(device.stream()), calls_in_each_(std::min(slots, kMostCallsInGraph)) {
  while (graphs_.size() < std::min(slots / calls_in_each_, kMostGraphs)) {
    graphs_.push_back(stream_.Capture([&] {
      for (std::size_t i = 0; i < calls_in_each_; ++i) call();
    }));
  }
  // The slots fill twice the cache.
  if (2 * size() * calls_in_each_ < slots) {
    filler_ = device.Allocate(Memory::kDevice, 2 * device.cache_bytes());
  }
}

void Graphs::LaunchNext() {
  graphs_[next_]();
  next_ = (next_ + 1) % size();
}

void Graphs::Evict() {
  const std::size_t half = filler_->bytes().size() / 2;
  stream_.Copy(filler_->bytes().first(half), filler_->bytes().last(half));
  stream_.Wait();
}

}  // namespace rankbench
