// peer_copy: copies between the GPUs of a host, through each other's memory and without NCCL.

#include <algorithm>

#include "rankbench/benchmarks/alone.h"
#include "rankbench/benchmarks/links/pairing.h"
#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// Data that goes from one rank to another. Those that go to one rank have a slot each in its inbox.
struct Flow {
  int from = 0;
  int to = 0;
  int slot = 0;
};

// What runs at once in a row.
struct PeerTraffic {
  bool reads = false;  // The destination fetches the data. Otherwise the source delivers it.
  bool by_kernel = false;
  std::vector<Flow> flows;

  int CopierOf(const Flow& flow) const { return reads ? flow.to : flow.from; }

  // The rank itself if it has none.
  int PartnerOf(int rank) const {
    for (const Flow& flow : flows) {
      if (flow.from == rank || flow.to == rank) return flow.from + flow.to - rank;
    }
    return rank;
  }
};

// Each rank that `sends` lets through sends to its partner.
std::vector<Flow> FlowsOfPairs(const Layout& layout, const PairingRound& round,
                               const std::function<bool(int, int)>& sends) {
  std::vector<Flow> flows;
  for (int rank = 0; rank < layout.ranks(); ++rank) {
    const std::optional<int> partner = Pairing(layout).PartnerOf(rank, round);
    if (partner && sends(rank, *partner)) flows.push_back({rank, *partner});
  }
  return flows;
}

std::vector<Flow> FlowsToOne(const Layout& layout, int local_rank) {
  std::vector<Flow> flows;
  for (int host = 0; host < layout.hosts(); ++host) {
    const std::vector<int>& ranks = layout.RanksOn(host);
    if (local_rank >= std::ssize(ranks)) continue;
    for (int slot = 0; const int rank : ranks) {
      if (rank != ranks[local_rank]) flows.push_back({rank, ranks[local_rank], slot++});
    }
  }
  return flows;
}

// This rank's ends of the flows.
class PeerBuffers {
 public:
  PeerBuffers(const Fixture& fixture, const PeerTraffic& traffic, std::size_t bytes)
      : device_(fixture.device()),
        stream_(fixture.stream()),
        bytes_(bytes),
        incoming_(FlowsTo(fixture.rank(), traffic)),
        source_(device_.AllocateShared(bytes)),
        inbox_(device_.AllocateShared(std::max<std::size_t>(incoming_.size(), 1) * stride())) {
    Pattern::Noise(fixture.rank()).Fill(source_.buffer.bytes(), stream_);
  }

  // One copy that this rank makes. `remote` must be closed before its owner frees it.
  struct Copy {
    Buffer remote;
    Bytes to;
    Bytes from;
    std::unique_ptr<Stream> stream;
  };

  // Every rank must call it.
  std::vector<Copy> Connect(const Fixture& fixture, const PeerTraffic& traffic) const {
    const auto handles = fixture.group().AllGather(traffic.reads ? source_.handle : inbox_.handle);
    std::vector<Copy> copies;
    for (const Flow& flow : traffic.flows) {
      if (traffic.CopierOf(flow) != fixture.rank()) continue;
      Buffer remote = device_.OpenShared(handles[traffic.reads ? flow.from : flow.to]);
      const Bytes to = SlotOf(flow, traffic.reads ? inbox_.buffer : remote);
      const Bytes from = (traffic.reads ? remote : source_.buffer).bytes();
      copies.push_back({std::move(remote), to, from, fixture.device().NewStream()});
    }
    return copies;
  }

  void Poison() const { Pattern::Poison().Fill(inbox_.buffer.bytes(), stream_); }

  void Check() const {
    for (const Flow& flow : incoming_) {
      Pattern::Noise(flow.from).Check(SlotOf(flow, inbox_.buffer), stream_,
                                      "the copy from rank " + std::to_string(flow.from));
    }
  }

 private:
  static std::vector<Flow> FlowsTo(int rank, const PeerTraffic& traffic) {
    std::vector<Flow> flows = traffic.flows;
    std::erase_if(flows, [rank](const Flow& flow) { return flow.to != rank; });
    return flows;
  }

  // Slots start on a page, whatever the size.
  std::size_t stride() const { return (bytes_ + 4 * kKiB - 1) / (4 * kKiB) * (4 * kKiB); }

  Bytes SlotOf(const Flow& flow, const Buffer& inbox) const {
    return inbox.bytes().subspan(flow.slot * stride(), bytes_);
  }

  Device& device_;
  Stream& stream_;
  std::size_t bytes_;
  std::vector<Flow> incoming_;
  SharedBuffer source_;
  SharedBuffer inbox_;
};

class PeerCopy : public Fixture {
 public:
  // Without a switch, a pair has only some of a GPU's NVLinks, so the share is only shown.
  FamilyInfo Describe() const override {
    return {.counters = {AlgorithmBandwidth({{.rate = LineRate::kNvLink}}),
                         {.name = "GBps",
                          .unit = "GB/s",
                          .better = Better::kHigher,
                          .title = "bandwidth",
                          .slow_factor = kSlowLinkFactor,
                          .directed = true}},
            .health = true};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (suite.quick()) return;
    for (const bool reads : {false, true}) {
      for (const bool by_kernel : {false, true}) {
        AddTraffic(suite,
                   registered.With(reads ? "read" : "write").With(by_kernel ? "kernel" : "engine"),
                   {.reads = reads, .by_kernel = by_kernel});
        if (suite.health()) return;
      }
    }
  }

 private:
  static void AddTraffic(Suite& suite, const Case& named, PeerTraffic traffic) {
    // On a GPU it outgrows the cache, and lasts long enough over NVLink to hide its launch.
    const std::size_t usual = suite.on_gpu() ? 256 * kMiB : 16 * kMiB;
    const auto add = [&](Case added, std::vector<Flow> flows) {
      traffic.flows = std::move(flows);
      added.parameter = traffic;
      if (!traffic.flows.empty() || !suite.health()) suite.AddSizes(added, usual, usual);
    };
    const Layout& layout = suite.world().layout();
    for (const PairingRound& round : Pairing(layout).Rounds()) {
      if (!round.within_hosts) continue;
      add(named.With("both_ways").With("round", round.turn),
          FlowsOfPairs(layout, round, std::not_equal_to()));
      if (suite.health()) continue;
      add(named.With("one_way").With("round", 2 * round.turn),
          FlowsOfPairs(layout, round, std::less()));
      add(named.With("one_way").With("round", 2 * round.turn + 1),
          FlowsOfPairs(layout, round, std::greater()));
    }
    for (int to = 0; !suite.health() && !FlowsToOne(layout, to).empty(); ++to) {
      add(named.With("all_to_one").With("to", to), FlowsToOne(layout, to));
    }
  }
};

BENCHMARK_DEFINE_F(PeerCopy, Flows)(benchmark::State& state) {
  const std::size_t bytes = state.range(1);
  const auto& traffic = parameter<PeerTraffic>();
  if (traffic.flows.empty()) throw Skip("a peer copy needs two ranks on one host");
  Kernels* kernels = traffic.by_kernel ? &KernelsOf(device()) : nullptr;
  const auto& buffers = Keep<PeerBuffers>(*this, traffic, bytes);
  if (checks_data()) buffers.Poison();
  Checkpoint();
  // These are not kept. The ranks agree after the body, so all have closed them before any frees.
  const std::vector<PeerBuffers::Copy> copies = buffers.Connect(*this, traffic);

  const auto enqueue = [&] {
    for (const auto& [remote, to, from, stream] : copies) {
      kernels != nullptr ? kernels->Copy(to, from, *stream) : stream->Copy(to, from);
    }
  };
  const auto wait = [&] {
    for (const PeerBuffers::Copy& copy : copies) copy.stream->Wait();
  };
  const Measurement time =
      Time(state, {.mode = Mode::kPipelined, .operation = enqueue, .wait = wait});

  const int sources = std::ranges::max(traffic.flows, {}, &Flow::slot).slot + 1;
  state.counters["bytes"] = static_cast<double>(bytes);
  state.counters["algbw_GBps"] = GigabytesPerSecond(sources * bytes, time.seconds);
  const std::vector<double> seconds = group().AllGather(time.own_seconds);
  // Several sources share the destination's links, and not always fairly.
  if (sources == 1) {
    const std::vector<double> alone =
        group().AllGather(SecondsAlone(*this, traffic.PartnerOf(rank()), bytes, time, [&] {
          enqueue();
          wait();
        }));
    for (const Flow& flow : traffic.flows) {
      const int copier = traffic.CopierOf(flow);
      state.counters[PartCounter{"pair", {flow.from, flow.to}, "GBps"}.Format()] =
          GigabytesPerSecond(bytes, seconds[copier]);
      CountPairAlone(state, flow.from, flow.to, bytes, alone[copier], seconds[copier]);
    }
  }
  if (checks_data()) buffers.Check();
}
BENCHMARK_REGISTER_F(PeerCopy, Flows)->Name("peer_copy");

}  // namespace
}  // namespace rankbench
