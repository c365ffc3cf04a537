// pair_bandwidth: every link on its own. In a collective all ranks wait for the slowest; here a
// slow link holds up only its two ends.

#include <algorithm>

#include "rankbench/benchmarks/links/pairing.h"
#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

constexpr std::size_t kLatencyBytes = 8;
constexpr std::size_t kBandwidthBytes = 64 * kMiB;

// This rank's end of its link in one round. It does nothing where the rank has no partner.
class Link {
 public:
  Link(const Fixture& fixture, int round, std::size_t bytes)
      : communicator_(fixture.communicator()),
        stream_(fixture.stream()),
        partner_(PartnerOf(fixture.rank(), round, fixture.ranks())),
        out_(fixture.device(), Memory::kDevice, bytes),
        in_(fixture.device(), Memory::kDevice, bytes) {
    Pattern::Noise(fixture.rank()).Fill(out_.all(), stream_);
    Pattern::Poison().Fill(in_.all(), stream_);
  }

  void Exchange() {
    if (partner_) communicator_.SendReceive(out_.Next(), *partner_, in_.Next(), *partner_, stream_);
  }

  void PingPong() {
    if (!partner_) return;
    const bool serves = communicator_.rank() < *partner_;
    if (serves) communicator_.Send(out_.Next(), *partner_, stream_);
    communicator_.Receive(in_.Next(), *partner_, stream_);
    if (!serves) communicator_.Send(out_.Next(), *partner_, stream_);
  }

  // Before messages that are to be checked.
  void Poison() {
    out_.Rewind();
    in_.Rewind();
    Pattern::Poison().Fill(in_.current(), stream_);
  }

  void Check() {
    in_.Rewind();
    if (partner_) Pattern::Noise(*partner_).Check(in_.current(), stream_, "the partner's message");
  }

 private:
  Communicator& communicator_;
  Stream& stream_;
  std::optional<int> partner_;
  Ring out_;
  Ring in_;
};

// The arguments are the round and the size.
class Pairs : public Fixture {
 public:
  // Half the lanes, or one generation down, doubles a time. Latency names no link: it differs that
  // much between healthy sockets and switches.
  FamilyInfo Describe() const override {
    return {
        .counters = {AlgorithmBandwidth(),
                     {"GBps", "GB/s", Better::kHigher, false, "bandwidth", /*slow_factor=*/1.75},
                     {"us", "us", Better::kLower, false, "latency", /*slow_factor=*/0}}};
  }

  void SetUp(benchmark::State& state) override {
    if (ranks() < 2) throw Skip("a pair needs two ranks");
    link_ = &Keep<Link>(*this, static_cast<int>(state.range(0)), state.range(1));
    if (checks_data()) link_->Poison();
    state.counters["bytes"] = static_cast<double>(state.range(1));
  }

  void TearDown(benchmark::State& /*state*/) override {
    if (checks_data()) link_->Check();
  }

 protected:
  static void AddRounds(Suite& suite, const Case& registered, std::size_t bytes) {
    for (const int round : PairingRounds(suite.world().size())) {
      suite.Add(registered.With("round", round).With("bytes", bytes));
    }
  }

  // Counts each pair by the time of its slower end.
  void CountPairs(benchmark::State& state, const char* metric, double own_seconds,
                  const std::function<double(double)>& value) const {
    const std::vector<double> seconds = group().AllGather(own_seconds);
    for (int rank = 0; rank < ranks(); ++rank) {
      const int partner = PartnerOf(rank, static_cast<int>(state.range(0)), ranks()).value_or(rank);
      if (partner <= rank) continue;
      state.counters[PartCounter{"pair", {rank, partner}, metric}.Format()] =
          value(std::max(seconds[rank], seconds[partner]));
    }
  }

  Link* link_ = nullptr;
};

class PairBandwidth : public Pairs {
  void AddCases(Suite& suite, const Case& registered) override {
    for (const std::size_t bytes : suite.Sizes(kBandwidthBytes, kBandwidthBytes)) {
      AddRounds(suite, registered, bytes);
    }
  }
};

// Both directions at once. The figure is that of one direction.
BENCHMARK_DEFINE_F(PairBandwidth, Exchange)(benchmark::State& state) {
  const std::int64_t bytes = state.range(1);
  const Measurement time =
      Time(state, {.operation = [&] { link_->Exchange(); }, .min_iterations = 5});
  state.counters["algbw_GBps"] = GigabytesPerSecond(bytes, time.seconds);
  CountPairs(state, "GBps", time.own_p50_seconds, std::bind_front(GigabytesPerSecond, bytes));
}
BENCHMARK_REGISTER_F(PairBandwidth, Exchange)->Name("pair_bandwidth/bandwidth");

class PairLatency : public Pairs {
  void AddCases(Suite& suite, const Case& registered) override {
    AddRounds(suite, registered, kLatencyBytes);
  }
};

BENCHMARK_DEFINE_F(PairLatency, PingPong)(benchmark::State& state) {
  const Measurement time = Time(
      state, {.mode = Mode::kPipelined, .operation = [&] { link_->PingPong(); }, .share = 0.5});
  CountPairs(state, "us", time.own_seconds, [](double seconds) { return seconds * 1e6; });
}
BENCHMARK_REGISTER_F(PairLatency, PingPong)->Name("pair_bandwidth/latency");

}  // namespace
}  // namespace rankbench
