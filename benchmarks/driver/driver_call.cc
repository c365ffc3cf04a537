// driver_call: how long a call of the driver keeps the CPU. The clock does not wait for the GPU.

#include <cstdint>
#include <functional>
#include <memory>

#include "rankbench/benchmarks/driver/counted_kernels.h"
#include "rankbench/benchmarks/transfer_buffers.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// A call blocks once about a thousand are queued, and would then show the GPU's speed. So the
// streams are emptied, off the clock, after this many.
constexpr std::int64_t kMostQueued = 100;

// Rows that the quick preset leaves out.
class DriverCall : public Fixture {
 public:
  void AddCases(Suite& suite, const Case& registered) override {
    if (!suite.quick()) suite.Add(registered);
  }

 protected:
  // For a call that queues work, which `drain` waits for.
  void TimeQueuing(benchmark::State& state, const std::function<void()>& call,
                   const std::function<void()>& drain) const {
    Time(state, {.mode = Mode::kPipelined,
                 .operation = call,
                 .wait = [] {},
                 .reset = drain,
                 .reset_every = kMostQueued});
    drain();
  }

  void TimeQueuing(benchmark::State& state, const std::function<void()>& call) const {
    TimeQueuing(state, call, [this] { stream().Wait(); });
  }

  // For a call that leaves nothing to wait for.
  void TimeCall(benchmark::State& state, const std::function<void()>& call) const {
    Time(state, {.mode = Mode::kPipelined, .operation = call, .wait = [] {}});
  }

  void AskAboutPointer(benchmark::State& state, Memory kind) const {
    struct Target {
      Target(Device& device, Memory kind) : buffer(device.Allocate(kind, 4 * kKiB)) {}
      Buffer buffer;
    };
    Device& driver = device();
    const void* const address = Keep<Target>(driver, kind).buffer.bytes().data();
    bool right = driver.KindOf(address) == kind;  // Where it is not offered, this one skips.
    TimeCall(state, [&] { right &= driver.KindOf(address) == kind; });
    if (!right) throw WrongData("the driver took the pointer for another kind of memory");
  }
};

// Rows that it runs. On the host these are plain function calls, which no preset needs.
class QuickDriverCall : public DriverCall {
  void AddCases(Suite& suite, const Case& registered) override {
    if (!suite.quick() || suite.on_gpu()) suite.Add(registered);
  }
};

BENCHMARK_DEFINE_F(QuickDriverCall, LaunchKernel)(benchmark::State& state) {
  auto& kernels = Keep<CountedKernels>(device());
  kernels.Reset();
  std::uint64_t launched = 0;
  TimeQueuing(state, [&] {
    kernels.Launch();
    ++launched;
  });
  kernels.Check(launched);
}
BENCHMARK_REGISTER_F(QuickDriverCall, LaunchKernel)->Name("driver_call/launch_kernel");

BENCHMARK_DEFINE_F(QuickDriverCall, QueueCopy)(benchmark::State& state) {
  const Pattern data = Pattern::Noise(rank());
  auto& buffers = Keep<TransferBuffers>(*this, TransferEnd{Memory::kPinned, data},
                                        TransferEnd{Memory::kDevice, data}, 4 * kKiB, /*slots=*/1);
  Stream& main = stream();
  if (checks_data()) buffers.Poison();
  TimeQueuing(state, [&] { main.Copy(buffers.NextTarget(), buffers.NextSource()); });
  if (checks_data()) buffers.Check("the copy");
}
BENCHMARK_REGISTER_F(QuickDriverCall, QueueCopy)->Name("driver_call/queue_copy");

struct KeptEvent {
  explicit KeptEvent(Stream& stream) : event(stream.RecordUntimed()) { stream.Wait(); }

  std::unique_ptr<Event> event;
};

void RequireComplete(bool complete) {
  if (!complete) throw WrongData("an event was not complete after its stream had been waited for");
}

BENCHMARK_DEFINE_F(QuickDriverCall, RecordEvent)(benchmark::State& state) {
  Stream& main = stream();
  Event& event = *Keep<KeptEvent>(main).event;
  TimeQueuing(state, [&] { main.RecordAgain(event); });
  RequireComplete(event.IsComplete());
}
BENCHMARK_REGISTER_F(QuickDriverCall, RecordEvent)->Name("driver_call/record_event");

BENCHMARK_DEFINE_F(DriverCall, QueryEvent)(benchmark::State& state) {
  Event& event = *Keep<KeptEvent>(stream()).event;
  bool complete = true;
  TimeCall(state, [&] { complete &= event.IsComplete(); });
  RequireComplete(complete);
}
BENCHMARK_REGISTER_F(DriverCall, QueryEvent)->Name("driver_call/query_event");

// Both calls that make one stream wait for another. The driver drops a wait for an old event.
BENCHMARK_DEFINE_F(DriverCall, WaitAcrossStreams)(benchmark::State& state) {
  struct Waiter {
    explicit Waiter(Device& device) : stream(device.NewStream()) {}
    std::unique_ptr<Stream> stream;
  };
  Stream& main = stream();
  Event& event = *Keep<KeptEvent>(main).event;
  Stream& waiter = *Keep<Waiter>(device()).stream;
  const auto record_and_wait = [&] {
    main.RecordAgain(event);
    waiter.After(event);
  };
  TimeQueuing(state, record_and_wait, [&] {
    waiter.Wait();
    main.Wait();
  });
  RequireComplete(event.IsComplete());
}
BENCHMARK_REGISTER_F(DriverCall, WaitAcrossStreams)->Name("driver_call/wait_across_streams");

// An MPI that knows of GPUs asks this of every buffer, and most of those are pageable.
BENCHMARK_DEFINE_F(QuickDriverCall, PageablePointer)(benchmark::State& state) {
  AskAboutPointer(state, Memory::kPageable);
}
BENCHMARK_REGISTER_F(QuickDriverCall, PageablePointer)->Name("driver_call/query_pageable_pointer");

BENCHMARK_DEFINE_F(DriverCall, PinnedPointer)(benchmark::State& state) {
  AskAboutPointer(state, Memory::kPinned);
}
BENCHMARK_REGISTER_F(DriverCall, PinnedPointer)->Name("driver_call/query_pinned_pointer");

BENCHMARK_DEFINE_F(DriverCall, DevicePointer)(benchmark::State& state) {
  AskAboutPointer(state, Memory::kDevice);
}
BENCHMARK_REGISTER_F(DriverCall, DevicePointer)->Name("driver_call/query_device_pointer");

// The driver would serve a smaller size from a block that another benchmark keeps.
BENCHMARK_DEFINE_F(DriverCall, AllocateAndFree)(benchmark::State& state) {
  struct Fits {  // A rank that runs out of memory in Time cannot skip alone.
    explicit Fits(const std::function<void()>& allocate) { allocate(); }
  };
  const auto allocate = [&driver = device()] { driver.Allocate(Memory::kDevice, 2 * kMiB); };
  Keep<Fits>(allocate);
  TimeCall(state, allocate);
}
BENCHMARK_REGISTER_F(DriverCall, AllocateAndFree)->Name("driver_call/allocate_and_free");

// A graph of kernels in a row, and its executable form. Destroying either is off the clock.
struct KernelGraph {
  KernelGraph(Device& device, std::int64_t count)
      : stream(device.stream()), kernels(device), count(count) {
    Capture();  // Where there are no graphs, this one skips.
  }

  void Capture() {
    graph = stream.CaptureGraph([this] {
      for (std::int64_t i = 0; i < count; ++i) kernels.Launch();
    });
  }

  void Instantiate() { launch = stream.Instantiate(graph); }

  void Check() {
    kernels.Reset();
    launch();
    kernels.Check(count);
  }

  Stream& stream;
  CountedKernels kernels;
  std::int64_t count;
  Lease graph;
  std::function<void()> launch;
};

BENCHMARK_DEFINE_F(QuickDriverCall, CaptureGraph)(benchmark::State& state) {
  auto& kept = Keep<KernelGraph>(device(), state.range(0));
  kept.graph.reset();
  Time(state,
       {.operation = [&] { kept.Capture(); }, .wait = [] {}, .reset = [&] { kept.graph.reset(); }});
  if (!checks_data()) return;
  kept.Instantiate();
  kept.Check();
}
BENCHMARK_REGISTER_F(QuickDriverCall, CaptureGraph)
    ->Name("driver_call/capture_graph")
    ->ArgName("kernels")
    ->Arg(100);

BENCHMARK_DEFINE_F(QuickDriverCall, InstantiateGraph)(benchmark::State& state) {
  auto& kept = Keep<KernelGraph>(device(), state.range(0));
  kept.launch = nullptr;
  Time(state, {.operation = [&] { kept.Instantiate(); },
               .wait = [] {},
               .reset = [&] { kept.launch = nullptr; }});
  if (checks_data()) kept.Check();
}
BENCHMARK_REGISTER_F(QuickDriverCall, InstantiateGraph)
    ->Name("driver_call/instantiate_graph")
    ->ArgName("kernels")
    ->Arg(100);

}  // namespace
}  // namespace rankbench
