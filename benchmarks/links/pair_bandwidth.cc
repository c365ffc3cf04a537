// pair_bandwidth: every link on its own. In a collective all ranks wait for the slowest; here a
// slow link holds up only its two ends.

#include <algorithm>

#include "rankbench/benchmarks/alone.h"
#include "rankbench/benchmarks/links/link.h"
#include "rankbench/benchmarks/links/pairing.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

constexpr std::size_t kLatencyBytes = 8;
constexpr std::size_t kBandwidthBytes = 64 * kMiB;

// The arguments are the round's number and the size.
class Pairs : public Fixture {
 public:
  // Latency names no link: it differs too much between healthy sockets and switches.
  FamilyInfo Describe() const override {
    return {.counters = {AlgorithmBandwidth(),
                         {"GBps", "GB/s", Better::kHigher, false, "bandwidth", kSlowLinkFactor},
                         {"us", "us", Better::kLower, false, "latency", /*slow_factor=*/0}}};
  }

  void SetUp(benchmark::State& state) override {
    if (world_->size() < 2) throw Skip("a pair needs two ranks");
    std::optional<int> partner = PartnerOf(world_->rank());
    if (partner && parameter<PairingRound>().within_hosts) {
      partner = world_->layout().LocalRank(*partner);
    }
    partner_in_group_ = partner.value_or(rank());
    link_ = &Keep<Link>(*this, partner, partner, state.range(1));
    if (checks_data()) link_->Poison();
    state.counters["bytes"] = static_cast<double>(state.range(1));
  }

  void TearDown(benchmark::State& /*state*/) override {
    if (checks_data()) link_->Check();
  }

 protected:
  // NCCL gives all peers of a communicator as few channels as its slowest peer needs, which for
  // NVLink would be 2 of 32. So pairs within a host use a communicator of that host.
  void AddRounds(Suite& suite, const Case& registered, std::size_t bytes) {
    world_ = &suite.world();
    for (const PairingRound& round : Pairing(world_->layout()).Rounds()) {
      Case& added = suite.Add(registered.With("round", round.number).With("bytes", bytes));
      added.parameter = round;
      if (round.within_hosts && world_->layout().hosts() > 1) added.grouping = Grouping::kPerHost;
    }
  }

  // Counts each pair by the time of its slower end. A host's time would only repeat that of its
  // slowest pair, so it is dropped.
  void CountPairs(benchmark::State& state, const char* metric, double own_seconds,
                  const std::function<double(double)>& value) const {
    for (int host = 0; host < world_->layout().hosts(); ++host) {
      state.counters.erase(PartCounter{"group", {host}, "ms"}.Format());
    }
    const std::vector<double> seconds = world_->group().AllGather(own_seconds);
    for (int rank = 0; rank < world_->size(); ++rank) {
      const int partner = PartnerOf(rank).value_or(rank);
      if (partner <= rank) continue;
      state.counters[PartCounter{"pair", {rank, partner}, metric}.Format()] =
          value(std::max(seconds[rank], seconds[partner]));
    }
  }

  void CountPairsAlone(benchmark::State& state, std::size_t bytes, const Measurement& time) const {
    if (!checks_data()) return;
    const std::vector<double> alone =
        world_->group().AllGather(SecondsAlone(*this, partner_in_group_, bytes, time, [&] {
          link_->SendWhileReceiving();
          stream().Wait();
        }));
    const std::vector<double> together = world_->group().AllGather(time.own_p50_seconds);
    for (int rank = 0; rank < world_->size(); ++rank) {
      const int partner = PartnerOf(rank).value_or(rank);
      if (partner <= rank) continue;
      CountPairAlone(state, rank, partner, bytes, std::max(alone[rank], alone[partner]),
                     std::max(together[rank], together[partner]));
    }
  }

  Link* link_ = nullptr;

 private:
  std::optional<int> PartnerOf(int rank) const {
    return Pairing(world_->layout()).PartnerOf(rank, parameter<PairingRound>());
  }

  const World* world_ = nullptr;
  int partner_in_group_ = 0;  // The rank itself if it has none.
};

class PairBandwidth : public Pairs {
  FamilyInfo Describe() const override {
    FamilyInfo family = Pairs::Describe();
    family.health = true;
    if (on_one_host_) family.counters.front().limits = {{.rate = LineRate::kNvLink}};
    return family;
  }

  void AddCases(Suite& suite, const Case& registered) override {
    on_one_host_ = suite.world().layout().hosts() == 1;
    if (suite.health() && suite.world().size() == 1) return;
    for (const std::size_t bytes : suite.Sizes(kBandwidthBytes, kBandwidthBytes)) {
      AddRounds(suite, registered, bytes);
    }
  }

  bool on_one_host_ = false;
};

// Both directions at once. The figure is that of one direction.
BENCHMARK_DEFINE_F(PairBandwidth, Exchange)(benchmark::State& state) {
  const std::int64_t bytes = state.range(1);
  const Measurement time =
      Time(state, {.operation = [&] { link_->SendWhileReceiving(); }, .min_iterations = 5});
  state.counters["algbw_GBps"] = GigabytesPerSecond(bytes, time.seconds);
  CountPairs(state, "GBps", time.own_p50_seconds, std::bind_front(GigabytesPerSecond, bytes));
  CountPairsAlone(state, bytes, time);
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
