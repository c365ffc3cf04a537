// send_recv_chain: a message goes from rank 0 to 1 and on to the last, as activations go through
// the stages of a pipeline.

#include <set>

#include "rankbench/benchmarks/links/link.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// Messages that pass every rank in one direction. A rank sends on what it has received.
class Chain {
 public:
  Chain(const Fixture& fixture, std::size_t bytes, bool forward)
      : communicator_(fixture.communicator()),
        stream_(fixture.stream()),
        step_(forward ? 1 : -1),
        buffers_(Has(-step_) ? MessageBuffers(fixture, std::nullopt, first_rank(), bytes)
                             : MessageBuffers(fixture, first_rank(), std::nullopt, bytes)) {}

  void PassOne() {
    const Bytes message = Has(-step_) ? buffers_.NextTarget() : buffers_.NextSource();
    if (Has(-step_)) communicator_.Receive(message, communicator_.rank() - step_, stream_);
    if (Has(step_)) communicator_.Send(message, communicator_.rank() + step_, stream_);
  }

  void Poison() { buffers_.Poison(); }
  void Check() { buffers_.Check("the message"); }

 private:
  int first_rank() const { return step_ > 0 ? 0 : communicator_.size() - 1; }

  bool Has(int step) const {
    const int neighbour = communicator_.rank() + step;
    return neighbour >= 0 && neighbour < communicator_.size();
  }

  Communicator& communicator_;
  Stream& stream_;
  int step_;
  TransferBuffers buffers_;
};

struct RoundTrip {
  RoundTrip(const Fixture& fixture, std::size_t bytes)
      : there(fixture, bytes, /*forward=*/true), back(fixture, bytes, /*forward=*/false) {}

  Chain there;
  Chain back;
};

class SendRecvChain : public Fixture {
 public:
  FamilyInfo Describe() const override {
    return {.counters = {AlgorithmBandwidth(), BusBandwidth()}, .core = true};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    const std::vector<std::size_t> sweep =
        suite.core() ? suite.Sizes(kMiB, 64 * kMiB) : suite.Sizes(8, 256 * kMiB);
    std::set<std::size_t> sizes(sweep.begin(), sweep.end());
    if (suite.options().sizes.empty()) {
      sizes.insert({sizeof(float) * 4 * 8192, sizeof(float) * 4 * 24576});  // Typical activations.
    }
    for (const std::size_t bytes : sizes) suite.Add(registered.With("bytes", bytes));
  }

  void SetUp(benchmark::State& /*state*/) override {
    if (ranks() < 2) throw Skip("a chain needs two ranks");
  }

 protected:
  static void Count(benchmark::State& state, const Measurement& time) {
    state.counters["bytes"] = static_cast<double>(state.range(0));
    state.counters["algbw_GBps"] = GigabytesPerSecond(state.range(0), time.seconds);
    state.counters["busbw_GBps"] = GigabytesPerSecond(state.range(0), time.seconds);
  }
};

// Clocks of different hosts cannot be compared, so this is half of the way there and back.
BENCHMARK_DEFINE_F(SendRecvChain, Latency)(benchmark::State& state) {
  auto& trip = Keep<RoundTrip>(*this, state.range(0));
  if (checks_data()) {
    trip.there.Poison();
    trip.back.Poison();
  }
  const auto round_trip = [&] {
    trip.there.PassOne();
    trip.back.PassOne();
  };
  const Measurement time = Time(state, {.operation = round_trip, .share = 0.5});
  Count(state, time);
  state.counters["hop_ms"] = time.seconds * 1e3 / (ranks() - 1);
  if (checks_data()) {
    trip.there.Check();
    trip.back.Check();
  }
}
BENCHMARK_REGISTER_F(SendRecvChain, Latency)->Name("send_recv_chain/latency");

// The interval between messages that are sent back to back. A rank in the middle receives a whole
// message and only then sends it.
BENCHMARK_DEFINE_F(SendRecvChain, Pipelined)(benchmark::State& state) {
  auto& chain = Keep<Chain>(*this, state.range(0), /*forward=*/true);
  if (checks_data()) chain.Poison();
  const auto pass = [&] { chain.PassOne(); };
  Count(state, Time(state, {.mode = Mode::kPipelined, .operation = pass, .lead_in = true}));
  if (checks_data()) chain.Check();
}
BENCHMARK_REGISTER_F(SendRecvChain, Pipelined)->Name("send_recv_chain/pipelined");

class DuplexChain : public SendRecvChain {
  // The two ways differ most where the links limit them, so one large size is enough to be quick.
  void AddCases(Suite& suite, const Case& registered) override {
    if (suite.quick() || suite.core()) {
      suite.AddSizes(registered, 64 * kMiB, 64 * kMiB);
    } else {
      SendRecvChain::AddCases(suite, registered);
    }
  }
};

// The same interval where each rank sends one message while it receives the next. A rank sends data
// of its own, so the chain is full from the first call.
BENCHMARK_DEFINE_F(DuplexChain, Pipelined)(benchmark::State& state) {
  const auto next = rank() + 1 < ranks() ? std::optional(rank() + 1) : std::nullopt;
  const auto previous = rank() > 0 ? std::optional(rank() - 1) : std::nullopt;
  auto& link = Keep<Link>(*this, next, previous, state.range(0));
  if (checks_data()) link.Poison();
  const auto pass = [&] { link.SendWhileReceiving(); };
  Count(state, Time(state, {.mode = Mode::kPipelined, .operation = pass}));
  if (checks_data()) link.Check();
}
BENCHMARK_REGISTER_F(DuplexChain, Pipelined)->Name("send_recv_chain/duplex");

}  // namespace
}  // namespace rankbench
