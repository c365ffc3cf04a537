// The collectives of nccl-tests.

#include <optional>
#include <vector>

#include "rankbench/benchmarks/collectives/collective.h"

namespace rankbench {
namespace {

struct AllReduce : CollectiveFixture {
  AllReduce()
      : CollectiveFixture({.reduces = true, .has_symmetric_kernel = true, .is_main = true}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.AllReduce(call.send, call.receive, call.reduction, call.stream);
  }
  std::optional<Pattern> Expected(int /*block*/) const override { return Reduced(); }
};
BENCHMARK_DEFINE_F(AllReduce, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(AllReduce, Sweep)->Name("all_reduce");

struct AllGather : CollectiveFixture {
  AllGather()
      : CollectiveFixture({.receives_blocks = true,
                           .has_symmetric_kernel = true,
                           .runs_on_copy_engines = true,
                           .is_main = true}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.AllGather(call.send, call.receive, call.stream);
  }
  std::optional<Pattern> Expected(int block) const override { return Input(block); }
};
BENCHMARK_DEFINE_F(AllGather, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(AllGather, Sweep)->Name("all_gather");

struct ReduceScatter : CollectiveFixture {
  ReduceScatter()
      : CollectiveFixture({.reduces = true, .sends_blocks = true, .has_symmetric_kernel = true}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.ReduceScatter(call.send, call.receive, call.reduction, call.stream);
  }
  std::optional<Pattern> Expected(int /*block*/) const override { return Reduced(rank()); }
};
BENCHMARK_DEFINE_F(ReduceScatter, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(ReduceScatter, Sweep)->Name("reduce_scatter");

struct Broadcast : CollectiveFixture {
  Broadcast() : CollectiveFixture(Collective{}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.Broadcast(call.send, call.receive, kRoot, call.stream);
  }
  std::optional<Pattern> Expected(int /*block*/) const override { return Input(kRoot); }
};
BENCHMARK_DEFINE_F(Broadcast, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(Broadcast, Sweep)->Name("broadcast");

struct Reduce : CollectiveFixture {
  Reduce() : CollectiveFixture({.reduces = true}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.Reduce(call.send, call.receive, call.reduction, kRoot, call.stream);
  }
  std::optional<Pattern> Expected(int /*block*/) const override {
    if (rank() != kRoot) return std::nullopt;
    return Reduced();
  }
};
BENCHMARK_DEFINE_F(Reduce, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(Reduce, Sweep)->Name("reduce");

struct AllToAll : CollectiveFixture {
  AllToAll()
      : CollectiveFixture({.sends_blocks = true,
                           .receives_blocks = true,
                           .works_in_place = false,
                           .runs_on_copy_engines = true}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.AllToAll(call.send, call.receive, call.stream);
  }
  std::optional<Pattern> Expected(int block) const override { return Input(block, rank()); }
};
BENCHMARK_DEFINE_F(AllToAll, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(AllToAll, Sweep)->Name("all_to_all");

// A mixture of experts sends its tokens out, and the root has the expert that most of them choose.
struct AllToAllV : CollectiveFixture {
  AllToAllV()
      : CollectiveFixture({.sends_blocks = true,
                           .receives_blocks = true,
                           .works_in_place = false,
                           .skewed = true}) {}

  void Enqueue(const Call& call) const override {
    Communicator& all = call.communicator;
    const std::size_t block = call.send.size() / all.size();
    const auto bytes_to = [&](int rank) { return rank == kRoot ? block : call.cold_bytes; };
    std::vector<ConstBytes> send(all.size());
    std::vector<Bytes> receive(all.size());
    for (int peer = 0; peer < all.size(); ++peer) {
      send[peer] = call.send.subspan(peer * block, bytes_to(peer));
      receive[peer] = call.receive.subspan(peer * block, bytes_to(all.rank()));
    }
    all.AllToAllV(send, receive, call.stream);
  }
  std::optional<Pattern> Expected(int block) const override { return Input(block, rank()); }
};
BENCHMARK_DEFINE_F(AllToAllV, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(AllToAllV, Sweep)->Name("all_to_all_v");

struct Gather : CollectiveFixture {
  Gather() : CollectiveFixture({.receives_blocks = true, .runs_on_copy_engines = true}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.Gather(call.send, call.receive, kRoot, call.stream);
  }
  std::optional<Pattern> Expected(int block) const override {
    if (rank() != kRoot) return std::nullopt;
    return Input(block);
  }
};
BENCHMARK_DEFINE_F(Gather, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(Gather, Sweep)->Name("gather");

struct Scatter : CollectiveFixture {
  Scatter() : CollectiveFixture({.sends_blocks = true, .runs_on_copy_engines = true}) {}

  void Enqueue(const Call& call) const override {
    call.communicator.Scatter(call.send, call.receive, kRoot, call.stream);
  }
  std::optional<Pattern> Expected(int /*block*/) const override { return Input(kRoot, rank()); }
};
BENCHMARK_DEFINE_F(Scatter, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(Scatter, Sweep)->Name("scatter");

struct SendRecvRing : CollectiveFixture {
  SendRecvRing() : CollectiveFixture({.works_in_place = false}) {}

  void Enqueue(const Call& call) const override {
    Communicator& ring = call.communicator;
    const int next = (ring.rank() + 1) % ring.size();
    const int previous = (ring.rank() + ring.size() - 1) % ring.size();
    ring.SendReceive(call.send, next, call.receive, previous, call.stream);
  }
  std::optional<Pattern> Expected(int /*block*/) const override {
    return Input((rank() + ranks() - 1) % ranks());
  }
};
BENCHMARK_DEFINE_F(SendRecvRing, Sweep)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(SendRecvRing, Sweep)->Name("send_recv_ring");

}  // namespace
}  // namespace rankbench
