// What every backend must do. The expected values are worked out here, apart from the patterns
// that the benchmarks check with.

#include <gtest/gtest.h>

#include <numeric>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/tests/support/mpi_test.h"

namespace rankbench {
namespace {

using Ints = std::vector<int>;

constexpr Reduction kIntSum = {DataType::kInt32, ReduceOp::kSum};

class Contract : public testing::Test {
 protected:
  static void SetUpTestSuite() { shared = TestBackend().Connect(TestWorld().group()); }
  static void TearDownTestSuite() { shared.reset(); }

  Bytes Put(const Ints& values, Memory kind = Memory::kDevice) {
    const ConstBytes source = std::as_bytes(std::span(values));
    const Bytes memory = buffers.emplace_back(device.Allocate(kind, source.size())).bytes();
    stream.Copy(memory, source);
    stream.Wait();
    return memory;
  }

  Ints Get(ConstBytes memory) {
    Ints values(memory.size() / sizeof(int));
    stream.Copy(std::as_writable_bytes(std::span(values)), memory);
    stream.Wait();
    return values;
  }

  // `first`, `first + step`, and so on: one for each rank.
  Ints PerRank(int first, int step) const {
    Ints values(ranks);
    for (int i = 0; i < ranks; ++i) values[i] = first + i * step;
    return values;
  }

  Bytes OwnBlock(Bytes all) const { return all.subspan(rank * sizeof(int), sizeof(int)); }

  static inline std::unique_ptr<Communicator> shared;
  Communicator& communicator = *shared;
  Device& device = TestBackend().device();
  Stream& stream = device.stream();
  const int rank = TestWorld().rank();
  const int ranks = TestWorld().size();
  const int last = ranks - 1;
  const int rank_sum = ranks * last / 2;
  std::vector<Buffer> buffers;
};

TEST_F(Contract, CopiesBetweenAllKindsOfMemoryInOrder) {
  Ints values(5000);
  std::iota(values.begin(), values.end(), rank);
  Bytes from = Put(values, Memory::kPageable);
  std::vector<Bytes> hops;
  for (const Memory kind : {Memory::kPinned, Memory::kDevice, Memory::kDevice, Memory::kPinned,
                            Memory::kDevice, Memory::kPageable}) {
    hops.push_back(Put(Ints(values.size()), kind));
  }
  for (const Bytes to : hops) stream.Copy(to, std::exchange(from, to));
  EXPECT_EQ(Get(from), values);
}

// Rank r gets r numbers from each rank, so rank 0 gets none.
TEST_F(Contract, AnAllToAllMayHaveUnevenBlocks) {
  std::vector<ConstBytes> send;
  std::vector<Bytes> receive;
  for (int peer = 0; peer < ranks; ++peer) {
    send.emplace_back(Put(Ints(ranks, 100 * rank + peer)).first(peer * sizeof(int)));
    receive.push_back(Put(Ints(ranks, -1)).first(rank * sizeof(int)));
  }
  communicator.AllToAllV(send, receive, stream);
  stream.Wait();
  for (int peer = 0; peer < ranks && rank > 0; ++peer) {
    EXPECT_EQ(Get(receive[peer]), Ints(rank, 100 * peer + rank));
  }
}

TEST_F(Contract, PinsMemoryWhereItIs) {
  const Bytes memory = Put({1, 2}, Memory::kPageable);
  const Lease pin = device.Pin(memory);
  EXPECT_EQ(Get(memory), (Ints{1, 2}));
}

TEST_F(Contract, AnEventOrdersTwoStreamsAndTimesTheWork) {
  const Ints values(kMiB, 7);
  const Bytes source = Put(values);
  const Bytes middle = Put(Ints(kMiB));
  const auto side = device.NewStream();
  const auto start = side->Record();
  side->Copy(middle, source);
  const auto end = side->Record();
  stream.After(*end);
  EXPECT_TRUE(Get(middle) == values);
  EXPECT_GT(end->SecondsSince(*start), 0);
}

TEST_F(Contract, GoesOnAfterRunningOutOfMemory) {
  for (const Memory kind : {Memory::kPageable, Memory::kPinned, Memory::kDevice}) {
    EXPECT_THROW(device.Allocate(kind, 1024 * kMaxBytes), OutOfMemory);
  }
  EXPECT_EQ(Get(Put({3})), Ints{3});
}

TEST_F(Contract, AllReduce) {
  const Bytes send = Put({rank, 10});
  const Bytes receive = Put({-1, -1});
  communicator.AllReduce(send, receive, {DataType::kInt32, ReduceOp::kMax}, stream);
  communicator.AllReduce(send, send, kIntSum, stream);
  EXPECT_EQ(Get(receive), (Ints{last, 10}));
  EXPECT_EQ(Get(send), (Ints{rank_sum, 10 * ranks}));
}

TEST_F(Contract, ReduceScatter) {
  const Bytes send = Put(PerRank(rank, 100));
  for (const Bytes receive : {Put({-1}), OwnBlock(send)}) {
    communicator.ReduceScatter(send, receive, kIntSum, stream);
    EXPECT_EQ(Get(receive), Ints{rank_sum + 100 * rank * ranks});
  }
}

TEST_F(Contract, Reduce) {
  const Bytes send = Put({rank + 1});
  for (const Bytes receive : {Put({rank + 1}), send}) {
    communicator.Reduce(send, receive, kIntSum, last, stream);
    EXPECT_EQ(Get(receive), Ints{rank == last ? rank_sum + ranks : rank + 1});
  }
}

TEST_F(Contract, ALongReductionInPlaceAtAnyRoot) {
  const Bytes memory = Put(Ints(10'000, 1));
  communicator.Reduce(memory, memory, kIntSum, last, stream);
  EXPECT_TRUE(Get(memory) == Ints(10'000, rank == last ? ranks : 1));
}

TEST_F(Contract, AllGather) {
  const Bytes all = Put(Ints(ranks, rank + 5));
  communicator.AllGather(OwnBlock(all), all, stream);
  EXPECT_EQ(Get(all), PerRank(5, 1));
  communicator.AllGather(Put({2 * rank}), all, stream);
  EXPECT_EQ(Get(all), PerRank(0, 2));
}

TEST_F(Contract, Broadcast) {
  const Bytes send = Put({rank + 1});
  for (const Bytes receive : {Put({-1}), send}) {
    communicator.Broadcast(send, receive, last, stream);
    EXPECT_EQ(Get(receive), Ints{ranks});
  }
}

TEST_F(Contract, Gather) {
  const Bytes all = Put(Ints(ranks, rank + 5));
  communicator.Gather(OwnBlock(all), all, last, stream);
  EXPECT_EQ(Get(all), rank == last ? PerRank(5, 1) : Ints(ranks, rank + 5));
  communicator.Gather(Put({2 * rank}), all, last, stream);
  EXPECT_EQ(Get(all), rank == last ? PerRank(0, 2) : Ints(ranks, rank + 5));
}

TEST_F(Contract, Scatter) {
  const Bytes send = Put(PerRank(100 * rank, 1));
  for (const Bytes receive : {Put({-1}), OwnBlock(send)}) {
    communicator.Scatter(send, receive, last, stream);
    EXPECT_EQ(Get(receive), Ints{100 * last + rank});
  }
}

TEST_F(Contract, AllToAll) {
  const Bytes receive = Put(Ints(ranks, -1));
  communicator.AllToAll(Put(PerRank(100 * rank, 1)), receive, stream);
  EXPECT_EQ(Get(receive), PerRank(rank, 100));
}

TEST_F(Contract, SendsAlongAChain) {
  const Bytes message = Put({rank + 40});
  if (rank > 0) communicator.Receive(message, rank - 1, stream);
  if (rank < last) communicator.Send(message, rank + 1, stream);
  EXPECT_EQ(Get(message), Ints{40});
}

TEST_F(Contract, ALargeRingDoesNotDeadlock) {
  const int previous = (rank + last) % ranks;
  const Bytes receive = Put(Ints(kMiB, -1));
  communicator.SendReceive(Put(Ints(kMiB, rank)), (rank + 1) % ranks, receive, previous, stream);
  EXPECT_TRUE(Get(receive) == Ints(kMiB, previous));
}

TEST_F(Contract, ACollectiveKeepsItsPlaceInAFurtherStream) {
  const Bytes source = Put(Ints(kMiB, 1));
  const Bytes sum = Put(Ints(kMiB, -1));
  const Bytes copy = Put(Ints(kMiB, -1));
  const auto side = device.NewStream();
  const auto other = device.NewStream();
  side->Copy(sum, source);
  communicator.AllReduce(sum, sum, kIntSum, *side);
  other->After(*side->Record());
  other->Copy(copy, sum);
  other->Wait();
  EXPECT_TRUE(Get(copy) == Ints(kMiB, ranks));
}

TEST_F(Contract, CollectivesMatchInTheirOrderWhateverTheirStreams) {
  const Bytes first = Put({1});
  const Bytes second = Put({100});
  const auto side = device.NewStream();
  communicator.AllReduce(first, first, kIntSum, rank == 0 ? *side : stream);
  communicator.AllReduce(second, second, kIntSum, stream);
  side->Wait();
  EXPECT_EQ(Get(first), Ints{ranks});
  EXPECT_EQ(Get(second), Ints{100 * ranks});
}

TEST_F(Contract, OnlyAGpuHasGraphsAndRegistration) {
  const Bytes memory = Put({1}, Memory::kRegistrable);
  const Bytes copy = Put({0});
  const auto enqueue = [&] {
    communicator.AllReduce(memory, memory, kIntSum, stream);
    stream.Copy(copy, memory);
  };
  if (!TestBackend().gpu()) {
    EXPECT_THROW(stream.Capture(enqueue), Skip);
    EXPECT_THROW(communicator.Register(memory), Skip);
    return;
  }
  const Lease registration = communicator.Register(memory);
  const auto launch = stream.Capture(enqueue);
  EXPECT_EQ(Get(copy), Ints{0});
  launch();
  launch();
  EXPECT_EQ(Get(copy), Ints{ranks * ranks});
}

}  // namespace
}  // namespace rankbench
