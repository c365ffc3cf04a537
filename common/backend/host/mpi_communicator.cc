#include <mpi.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include "rankbench/common/backend/data_type.h"
#include "rankbench/common/backend/host/host_backend.h"
#include "rankbench/common/backend/host/thread_stream.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/mpi/group.h"

namespace rankbench {
namespace {

// MPI counts in int, so longer messages go in pieces of this length.
constexpr std::size_t kMpiPieceBytes = kGiB;

// Both in the order of their enumeration.
const auto kMpiTypes = std::to_array<MPI_Datatype>(
    {MPI_FLOAT, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL, MPI_DOUBLE, MPI_INT8_T, MPI_UINT8_T,
     MPI_INT32_T, MPI_INT64_T, MPI_DATATYPE_NULL, MPI_DATATYPE_NULL});
const auto kMpiOps = std::to_array<MPI_Op>({MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_OP_NULL});

[[noreturn, gnu::cold]] void SkipWhatMpiLacks(std::string_view name) {
  throw Skip("MPI has no reduction for " + std::string(name));
}

MPI_Datatype ToMpi(DataType type) {
  MPI_Datatype found = kMpiTypes.at(static_cast<std::size_t>(type));
  if (found == MPI_DATATYPE_NULL) SkipWhatMpiLacks(NameOf(type));
  return found;
}

MPI_Op ToMpi(ReduceOp op) {
  MPI_Op found = kMpiOps.at(static_cast<std::size_t>(op));
  if (found == MPI_OP_NULL) SkipWhatMpiLacks(NameOf(op));
  return found;
}

// A count and a type that together span any number of bytes.
class MpiExtent {
 public:
  explicit MpiExtent(std::size_t bytes) {
    if (bytes <= kMpiPieceBytes) {
      count_ = static_cast<int>(bytes);
      return;
    }
    MPI_Datatype piece = MPI_DATATYPE_NULL;
    RANKBENCH_CHECK_MPI(MPI_Type_contiguous(kMpiPieceBytes, MPI_BYTE, &piece));
    const std::size_t rest = bytes % kMpiPieceBytes;
    const std::array counts = {static_cast<int>(bytes / kMpiPieceBytes), static_cast<int>(rest)};
    const std::array offsets = {MPI_Aint{0}, static_cast<MPI_Aint>(bytes - rest)};
    const std::array<MPI_Datatype, 2> types = {piece, MPI_BYTE};
    RANKBENCH_CHECK_MPI(
        MPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &type_));
    RANKBENCH_CHECK_MPI(MPI_Type_free(&piece));
    RANKBENCH_CHECK_MPI(MPI_Type_commit(&type_));
  }
  ~MpiExtent() {
    if (type_ != MPI_BYTE) MPI_Type_free(&type_);
  }
  MpiExtent(const MpiExtent&) = delete;
  MpiExtent& operator=(const MpiExtent&) = delete;

  int count() const { return count_; }
  MPI_Datatype type() const { return type_; }

 private:
  int count_ = 1;
  MPI_Datatype type_ = MPI_BYTE;
};

constexpr int kTag = 0;
constexpr int kBlockTag = 1;

// `send`, or MPI's word for it where it is the same as `receive`.
const void* OrInPlace(const std::byte* send, const std::byte* receive) {
  return send == receive ? MPI_IN_PLACE : send;
}

class MpiReduction {
 public:
  explicit MpiReduction(Reduction reduction)
      : type_(ToMpi(reduction.type)),
        op_(ToMpi(reduction.op)),
        element_shift_(std::countr_zero(BytesOf(reduction.type))) {}

  void ToAll(ConstBytes send, Bytes receive, MPI_Comm comm) const {
    for (std::size_t at = 0; at < send.size(); at += kMpiPieceBytes) {
      RANKBENCH_CHECK_MPI(MPI_Allreduce(OrInPlace(&send[at], &receive[at]), &receive[at],
                                        PieceCount(send, at), type_, op_, comm));
    }
  }

  void ToRoot(ConstBytes send, Bytes receive, int root, const Group& group) const {
    for (std::size_t at = 0; at < send.size(); at += kMpiPieceBytes) {
      std::byte* const result = group.rank() == root ? &receive[at] : nullptr;
      const std::byte* input = &send[at];
      std::vector<std::byte> copy;
      if (input == result && root != 0) {  // MPICH 4.0 crashes in place at any other root.
        copy.assign(input, input + (PieceCount(send, at) << element_shift_));
        input = copy.data();
      }
      RANKBENCH_CHECK_MPI(MPI_Reduce(OrInPlace(input, result), result, PieceCount(send, at), type_,
                                     op_, root, group.handle()));
    }
  }

  void Scattered(ConstBytes send, Bytes receive, const Group& group) const {
    const auto block = [&](int rank) {
      return send.subspan(rank * receive.size(), receive.size());
    };
    if (send.size() > kMpiPieceBytes) {
      for (int root = 0; root < group.size(); ++root) ToRoot(block(root), receive, root, group);
      return;
    }
    // In place, MPI puts the result over the first block, where NCCL puts it over the caller's.
    const bool in_place = block(group.rank()).data() == receive.data();
    std::byte* const result = receive.data() - (in_place ? group.rank() * receive.size() : 0);
    RANKBENCH_CHECK_MPI(MPI_Reduce_scatter_block(OrInPlace(send.data(), result), result,
                                                 PieceCount(receive, 0), type_, op_,
                                                 group.handle()));
    if (result != receive.data()) std::memcpy(receive.data(), result, receive.size());
  }

 private:
  int PieceCount(ConstBytes all, std::size_t at) const {
    return static_cast<int>(std::min(all.size() - at, kMpiPieceBytes) >> element_shift_);
  }

  MPI_Datatype type_;
  MPI_Op op_;
  int element_shift_;  // A division would show in the time of a small message.
};

class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(Group group) : group_(std::move(group)) {}

  int rank() const override { return group_.rank(); }
  int size() const override { return group_.size(); }

  void AllReduce(ConstBytes send, Bytes receive, Reduction reduction, Stream& stream) override {
    Run(stream, [=, this, mpi = MpiReduction(reduction)] { mpi.ToAll(send, receive, comm()); });
  }

  void ReduceScatter(ConstBytes send, Bytes receive, Reduction reduction, Stream& stream) override {
    Run(stream, [=, this, mpi = MpiReduction(reduction)] { mpi.Scattered(send, receive, group_); });
  }

  void Reduce(ConstBytes send, Bytes receive, Reduction reduction, int root,
              Stream& stream) override {
    Run(stream,
        [=, this, mpi = MpiReduction(reduction)] { mpi.ToRoot(send, receive, root, group_); });
  }

  void AllGather(ConstBytes send, Bytes receive, Stream& stream) override {
    Run(stream, [=, this] {
      const MpiExtent block(send.size());
      RANKBENCH_CHECK_MPI(MPI_Allgather(OrInPlace(send.data(), OwnBlock(receive)), block.count(),
                                        block.type(), receive.data(), block.count(), block.type(),
                                        comm()));
    });
  }

  void Broadcast(ConstBytes send, Bytes receive, int root, Stream& stream) override {
    Run(stream, [=, this] {
      if (rank() == root && send.data() != receive.data()) {
        std::memcpy(receive.data(), send.data(), send.size());
      }
      const MpiExtent all(receive.size());
      RANKBENCH_CHECK_MPI(MPI_Bcast(receive.data(), all.count(), all.type(), root, comm()));
    });
  }

  void Gather(ConstBytes send, Bytes receive, int root, Stream& stream) override {
    Run(stream, [=, this] {
      const MpiExtent block(send.size());
      const void* from = rank() == root ? OrInPlace(send.data(), OwnBlock(receive)) : send.data();
      RANKBENCH_CHECK_MPI(MPI_Gather(from, block.count(), block.type(), receive.data(),
                                     block.count(), block.type(), root, comm()));
    });
  }

  void Scatter(ConstBytes send, Bytes receive, int root, Stream& stream) override {
    Run(stream, [=, this] {
      const MpiExtent block(receive.size());
      const bool in_place = rank() == root && OwnBlock(send) == receive.data();
      RANKBENCH_CHECK_MPI(MPI_Scatter(send.data(), block.count(), block.type(),
                                      in_place ? MPI_IN_PLACE : receive.data(), block.count(),
                                      block.type(), root, comm()));
    });
  }

  void AllToAll(ConstBytes send, Bytes receive, Stream& stream) override {
    Run(stream, [=, this] {
      const MpiExtent block(send.size() / size());
      RANKBENCH_CHECK_MPI(MPI_Alltoall(send.data(), block.count(), block.type(), receive.data(),
                                       block.count(), block.type(), comm()));
    });
  }

  void AllToAllV(std::span<const ConstBytes> send, std::span<const Bytes> receive,
                 Stream& stream) override {
    Run(stream, [this, send = std::vector(send.begin(), send.end()),
                 receive = std::vector(receive.begin(), receive.end())] {
      std::vector<MPI_Request> requests;
      for (int peer = 0; peer < size(); ++peer) {
        const MpiExtent in(receive[peer].size());
        const MpiExtent out(send[peer].size());
        RANKBENCH_CHECK_MPI(MPI_Irecv(receive[peer].data(), in.count(), in.type(), peer, kBlockTag,
                                      comm(), &requests.emplace_back()));
        RANKBENCH_CHECK_MPI(MPI_Isend(send[peer].data(), out.count(), out.type(), peer, kBlockTag,
                                      comm(), &requests.emplace_back()));
      }
      for (MPI_Request& request : requests) {
        RANKBENCH_CHECK_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
      }
    });
  }

  void Send(ConstBytes send, int to, Stream& stream) override {
    Run(stream, [=, this] {
      const MpiExtent all(send.size());
      RANKBENCH_CHECK_MPI(MPI_Send(send.data(), all.count(), all.type(), to, kTag, comm()));
    });
  }

  void Receive(Bytes receive, int from, Stream& stream) override {
    Run(stream, [=, this] {
      const MpiExtent all(receive.size());
      RANKBENCH_CHECK_MPI(
          MPI_Recv(receive.data(), all.count(), all.type(), from, kTag, comm(), MPI_STATUS_IGNORE));
    });
  }

  void SendReceive(ConstBytes send, int to, Bytes receive, int from, Stream& stream) override {
    Run(stream, [=, this] {
      const MpiExtent out(send.size());
      const MpiExtent in(receive.size());
      RANKBENCH_CHECK_MPI(MPI_Sendrecv(send.data(), out.count(), out.type(), to, kTag,
                                       receive.data(), in.count(), in.type(), from, kTag, comm(),
                                       MPI_STATUS_IGNORE));
    });
  }

 private:
  // Only one thread may call MPI, so it also makes the calls of a stream that has its own thread.
  // Whatever their streams, calls reach MPI in the order in which they were queued.
  template <typename Call>
  void Run(Stream& stream, const Call& call) {
    const auto work = [this, call] {
      const Pulse::Waiting waiting(group_.pulse());
      call();
    };
    auto& host = static_cast<HostStream&>(stream);
    if (host.has_own_thread()) {
      has_deferred_ = true;
      static_cast<ThreadStream&>(host).Defer(work);
      return;
    }
    if (std::exchange(has_deferred_, false)) ThreadStream::RunDeferred();
    host.Run(work);
  }

  MPI_Comm comm() const { return group_.handle(); }

  const std::byte* OwnBlock(ConstBytes all) const {
    return all.data() + rank() * (all.size() / size());
  }

  Group group_;
  bool has_deferred_ = false;
};

}  // namespace

std::unique_ptr<Communicator> NewMpiCommunicator(Group group) {
  return std::make_unique<MpiCommunicator>(std::move(group));
}

}  // namespace rankbench
