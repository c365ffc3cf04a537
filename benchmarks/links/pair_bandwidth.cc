// pair_bandwidth: every link on its own. In a collective all ranks wait for the slowest; here a
// slow link holds up only its two ends.

#include <fmt/format.h>

#include <algorithm>

#include "rankbench/benchmarks/links/pairing.h"
#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {
namespace {

constexpr std::size_t kLatencyBytes = 8;
constexpr std::size_t kBandwidthBytes = 64 * kMiB;

// This rank's end of its link in one round. It does nothing where the rank has no partner.
class Link {
 public:
  Link(Trial& trial, int round, std::size_t bytes)
      : trial_(trial),
        communicator_(trial.communicator()),
        stream_(trial.stream()),
        round_(round),
        partner_(PartnerOf(trial.rank(), round, trial.ranks())),
        out_(trial.device(), Memory::kDevice, bytes),
        in_(trial.device(), Memory::kDevice, bytes) {
    if (trial.ranks() < 2) throw Skip("a pair needs two ranks");
    Pattern::Noise(trial.rank()).Fill(out_.all(), stream_);
    Pattern::Poison().Fill(in_.all(), stream_);
    trial.Count("bytes", static_cast<double>(bytes));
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

  // Counts each pair by the time of its slower end, and checks what arrived.
  void Finish(const char* metric, double own_seconds, const std::function<double(double)>& value) {
    const std::vector<double> seconds = trial_.group().AllGather(own_seconds);
    for (int rank = 0; rank < trial_.ranks(); ++rank) {
      const int partner = PartnerOf(rank, round_, trial_.ranks()).value_or(rank);
      if (partner <= rank) continue;
      trial_.Count(PartCounter{"pair", {rank, partner}, metric}.Format(),
                   value(std::max(seconds[rank], seconds[partner])));
    }
    in_.Rewind();
    if (partner_) Pattern::Noise(*partner_).Check(in_.current(), stream_, "the partner's message");
  }

 private:
  Trial& trial_;
  Communicator& communicator_;
  Stream& stream_;
  int round_;
  std::optional<int> partner_;
  Ring out_;
  Ring in_;
};

// Both directions at once. The figure is that of one direction.
void PairBandwidth(int round, std::size_t bytes, Trial& trial) {
  Link link(trial, round, bytes);
  const Measurement time = trial.Time({.operation = [&] { link.Exchange(); }, .min_iterations = 5});
  trial.Count("algbw_GBps", GigabytesPerSecond(bytes, time.seconds));
  link.Finish("GBps", time.own_p50_seconds, std::bind_front(GigabytesPerSecond, bytes));
}

void PairLatency(int round, Trial& trial) {
  Link link(trial, round, kLatencyBytes);
  const Measurement time =
      trial.Time({.mode = Mode::kPipelined, .operation = [&] { link.PingPong(); }, .share = 0.5});
  link.Finish("us", time.own_seconds, [](double seconds) { return seconds * 1e6; });
}

void AddPairs(Suite& suite) {
  const std::vector<int> rounds = PairingRounds(suite.world().size());
  for (const std::size_t bytes : suite.Sizes(kBandwidthBytes, kBandwidthBytes)) {
    for (const int round : rounds) {
      suite.Add(fmt::format("pair_bandwidth/bandwidth/round:{}/bytes:{}", round, bytes),
                std::bind_front(PairBandwidth, round, bytes));
    }
  }
  for (const int round : rounds) {
    suite.Add(fmt::format("pair_bandwidth/latency/round:{}/bytes:{}", round, kLatencyBytes),
              std::bind_front(PairLatency, round));
  }
}
RANKBENCH_FAMILY(AddPairs);

}  // namespace
}  // namespace rankbench
