#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

#include <chrono>

#include "rankbench/benchmarks/training/ddp/platform.h"
#include "rankbench/benchmarks/training/ddp/rendezvous.h"
#include "rankbench/benchmarks/training/torch_cuda.h"

namespace rankbench {
namespace {

// An ordinary event that is captured only orders streams. An external one keeps its time.
class ExternalEvent final : public Event {
 public:
  ExternalEvent() { event_.record(); }

  void Wait() override { event_.synchronize(); }

  double SecondsSince(Event& earlier) override {
    Wait();
    return dynamic_cast<ExternalEvent&>(earlier).event_.elapsed_time(event_) / 1e3;
  }

 private:
  at::cuda::CUDAEvent event_{cudaEventDefault | cudaEventExternal};
};

class CudaPlatform final : public Platform {
 public:
  explicit CudaPlatform(c10::Device device) : device_(device), held_before_(Allocated().current) {}

  c10::Device device() const override { return device_; }

  c10::intrusive_ptr<c10d::Backend> Connect(const Group& group) override {
    const auto options = c10d::ProcessGroupNCCL::Options::create();
    // Ending a job that stands still is left to our watchdog, which names the rank.
    options->timeout = std::chrono::days(7);
    auto nccl = c10::make_intrusive<c10d::ProcessGroupNCCL>(c10::make_intrusive<Rendezvous>(group),
                                                            group.rank(), group.size(), options);
    nccl->eagerConnectSingleDevice(device_);
    return nccl;
  }

  std::unique_ptr<Event> Mark() override { return std::make_unique<ExternalEvent>(); }

  std::function<void()> Capture(const std::function<void()>& enqueue) override {
    // A graph has a pool of its own, and during a capture nothing can be freed to make room.
    torch_cuda::ReleaseCachedMemory();
    const auto graph = std::make_shared<at::cuda::CUDAGraph>();
    // In the global mode, a call by one of the watchdogs' threads would spoil the capture.
    graph->capture_begin({}, cudaStreamCaptureModeThreadLocal);
    try {
      enqueue();
    } catch (...) {
      graph->capture_end();
      throw;
    }
    graph->capture_end();
    return [graph] { graph->replay(); };
  }

  void ResetPeakMemory() override {
    c10::cuda::CUDACachingAllocator::resetPeakStats(device_.index());
  }

  std::optional<std::size_t> PeakMemoryBytes() override { return Allocated().peak - held_before_; }

 private:
  c10::CachingAllocator::Stat Allocated() const {
    constexpr auto kAllPools = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    const auto statistics = c10::cuda::CUDACachingAllocator::getDeviceStats(device_.index());
    return statistics.allocated_bytes[kAllPools];
  }

  c10::Device device_;
  std::int64_t held_before_;
};

}  // namespace

std::unique_ptr<Platform> OpenCudaPlatform(c10::Device device) {
  return std::make_unique<CudaPlatform>(device);
}

}  // namespace rankbench
