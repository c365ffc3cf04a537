// communicator_init: what a job waits for before its first step. Closing is off the clock.

#include "rankbench/benchmarks/collectives/checked_all_reduce.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

class CommunicatorInit : public Fixture {
 public:
  // On GPUs one operation takes tenths of a second or more, which the quick preset cannot spare.
  void AddCases(Suite& suite, const Case& registered) override {
    if (!suite.quick()) suite.Add(registered);
  }

 protected:
  // NCCL connects its peers only when a call first needs them, so that call is a part of start-up.
  void Measure(benchmark::State& state, bool with_first_call) {
    const CheckedAllReduce all_reduce(*this, sizeof(float));
    std::unique_ptr<Communicator> connected;
    const auto call = [&] { all_reduce.Enqueue(*connected); };
    const auto connect = [&] {
      connected = backend().Connect(group());
      if (with_first_call) call();
    };
    Time(state, {.operation = connect, .reset = [&] { connected.reset(); }});
    if (!with_first_call) call();
    stream().Wait();
    all_reduce.Check("the first all-reduce");
  }
};

BENCHMARK_DEFINE_F(CommunicatorInit, Create)(benchmark::State& state) { Measure(state, false); }
BENCHMARK_REGISTER_F(CommunicatorInit, Create)->Name("communicator_init/create");

BENCHMARK_DEFINE_F(CommunicatorInit, FirstCall)(benchmark::State& state) { Measure(state, true); }
BENCHMARK_REGISTER_F(CommunicatorInit, FirstCall)->Name("communicator_init/first_all_reduce");

}  // namespace
}  // namespace rankbench
