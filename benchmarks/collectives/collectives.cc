// The collectives of nccl-tests.

#include "rankbench/benchmarks/collectives/collective.h"

namespace rankbench {
namespace {

using Source = std::optional<Origin>;

constexpr int kAll = Origin::kAllReduced;

template <const Collective& Shape>
struct FixtureOf : CollectiveFixture {
  FixtureOf() : CollectiveFixture(Shape) {}
};

constexpr Collective kAllReduce = {
    .reduces = true,
    .has_symmetric_kernel = true,
    .in_quick_preset = true,
    .origin = [](int, int, int) -> Source { return Origin{kAll}; },
};
using AllReduce = FixtureOf<kAllReduce>;
BENCHMARK_DEFINE_F(AllReduce, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.AllReduce(call.send, call.receive, call.reduction, call.stream);
  });
}
BENCHMARK_REGISTER_F(AllReduce, Sweep)->Name("all_reduce");

constexpr Collective kAllGather = {
    .receives_blocks = true,
    .has_symmetric_kernel = true,
    .runs_on_copy_engines = true,
    .in_quick_preset = true,
    .origin = [](int, int block, int) -> Source { return Origin{block}; },
};
using AllGather = FixtureOf<kAllGather>;
BENCHMARK_DEFINE_F(AllGather, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.AllGather(call.send, call.receive, call.stream);
  });
}
BENCHMARK_REGISTER_F(AllGather, Sweep)->Name("all_gather");

constexpr Collective kReduceScatter = {
    .reduces = true,
    .sends_blocks = true,
    .has_symmetric_kernel = true,
    .origin = [](int rank, int, int) -> Source { return Origin{kAll, rank}; },
};
using ReduceScatter = FixtureOf<kReduceScatter>;
BENCHMARK_DEFINE_F(ReduceScatter, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.ReduceScatter(call.send, call.receive, call.reduction, call.stream);
  });
}
BENCHMARK_REGISTER_F(ReduceScatter, Sweep)->Name("reduce_scatter");

constexpr Collective kBroadcast = {
    .origin = [](int, int, int) -> Source { return Origin{kRoot}; },
};
using Broadcast = FixtureOf<kBroadcast>;
BENCHMARK_DEFINE_F(Broadcast, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.Broadcast(call.send, call.receive, kRoot, call.stream);
  });
}
BENCHMARK_REGISTER_F(Broadcast, Sweep)->Name("broadcast");

constexpr Collective kReduce = {
    .reduces = true,
    .origin = [](int rank, int,
                 int) { return rank == kRoot ? Source(Origin{kAll}) : std::nullopt; },
};
using Reduce = FixtureOf<kReduce>;
BENCHMARK_DEFINE_F(Reduce, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.Reduce(call.send, call.receive, call.reduction, kRoot, call.stream);
  });
}
BENCHMARK_REGISTER_F(Reduce, Sweep)->Name("reduce");

constexpr Collective kAllToAll = {
    .sends_blocks = true,
    .receives_blocks = true,
    .works_in_place = false,
    .runs_on_copy_engines = true,
    .origin = [](int rank, int block, int) -> Source { return Origin{block, rank}; },
};
using AllToAll = FixtureOf<kAllToAll>;
BENCHMARK_DEFINE_F(AllToAll, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.AllToAll(call.send, call.receive, call.stream);
  });
}
BENCHMARK_REGISTER_F(AllToAll, Sweep)->Name("all_to_all");

// A mixture of experts sends its tokens out, and the root has the expert that most of them choose.
constexpr Collective kAllToAllV = {
    .sends_blocks = true,
    .receives_blocks = true,
    .works_in_place = false,
    .skewed = true,
    .origin = kAllToAll.origin,
};
using AllToAllV = FixtureOf<kAllToAllV>;
BENCHMARK_DEFINE_F(AllToAllV, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    const std::size_t block = call.send.size() / to.size();
    const auto bytes_to = [&](int rank) { return rank == kRoot ? block : call.cold_bytes; };
    std::vector<ConstBytes> send(to.size());
    std::vector<Bytes> receive(to.size());
    for (int peer = 0; peer < to.size(); ++peer) {
      send[peer] = call.send.subspan(peer * block, bytes_to(peer));
      receive[peer] = call.receive.subspan(peer * block, bytes_to(to.rank()));
    }
    to.AllToAllV(send, receive, call.stream);
  });
}
BENCHMARK_REGISTER_F(AllToAllV, Sweep)->Name("all_to_all_v");

constexpr Collective kGather = {
    .receives_blocks = true,
    .runs_on_copy_engines = true,
    .origin = [](int rank, int block,
                 int) { return rank == kRoot ? Source(Origin{block}) : std::nullopt; },
};
using Gather = FixtureOf<kGather>;
BENCHMARK_DEFINE_F(Gather, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.Gather(call.send, call.receive, kRoot, call.stream);
  });
}
BENCHMARK_REGISTER_F(Gather, Sweep)->Name("gather");

constexpr Collective kScatter = {
    .sends_blocks = true,
    .runs_on_copy_engines = true,
    .origin = [](int rank, int, int) -> Source { return Origin{kRoot, rank}; },
};
using Scatter = FixtureOf<kScatter>;
BENCHMARK_DEFINE_F(Scatter, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    to.Scatter(call.send, call.receive, kRoot, call.stream);
  });
}
BENCHMARK_REGISTER_F(Scatter, Sweep)->Name("scatter");

constexpr Collective kSendRecvRing = {
    .works_in_place = false,
    .origin = [](int rank, int, int ranks) -> Source { return Origin{(rank + ranks - 1) % ranks}; },
};
using SendRecvRing = FixtureOf<kSendRecvRing>;
BENCHMARK_DEFINE_F(SendRecvRing, Sweep)(benchmark::State& state) {
  Measure(state, [](Communicator& to, const Call& call) {
    const int next = (to.rank() + 1) % to.size();
    const int previous = (to.rank() + to.size() - 1) % to.size();
    to.SendReceive(call.send, next, call.receive, previous, call.stream);
  });
}
BENCHMARK_REGISTER_F(SendRecvRing, Sweep)->Name("send_recv_ring");

}  // namespace
}  // namespace rankbench
