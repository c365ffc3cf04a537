#include "rankbench/common/backend/cuda/nccl_communicator.h"

#include <array>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/uneven_all_to_all.h"

namespace rankbench {
namespace {

// Headers before NCCL 2.24 lack their names.
constexpr auto kNcclFloat8E4M3 = static_cast<ncclDataType_t>(10);
constexpr auto kNcclFloat8E5M2 = static_cast<ncclDataType_t>(11);

ncclDataType_t ToNccl(DataType type) {
  constexpr std::array kTypes = {ncclFloat32,     ncclFloat16,    ncclBfloat16, ncclFloat64,
                                 ncclInt8,        ncclUint8,      ncclInt32,    ncclInt64,
                                 kNcclFloat8E4M3, kNcclFloat8E5M2};
  return kTypes.at(static_cast<std::size_t>(type));
}

ncclRedOp_t ToNccl(ReduceOp op) {
  constexpr std::array kOps = {ncclSum, ncclProd, ncclMin, ncclMax, ncclAvg};
  return kOps.at(static_cast<std::size_t>(op));
}

cudaStream_t ToCuda(Stream& stream) { return static_cast<cudaStream_t>(stream.native_handle()); }

class NcclCommunicator final : public Communicator, public UnevenAllToAll {
 public:
  NcclCommunicator(Lease comm, const Group& group)
      : comm_(std::move(comm)), rank_(group.rank()), size_(group.size()), pulse_(group.pulse()) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  void* native_handle() override { return comm(); }

  void AllReduce(ConstBytes send, Bytes receive, Reduction reduction, Stream& stream) override {
    const Pulse::Waiting waiting(pulse_);
    RANKBENCH_CHECK(ncclAllReduce(send.data(), receive.data(), Count(send, reduction),
                                  ToNccl(reduction.type), ToNccl(reduction.op), comm(),
                                  ToCuda(stream)));
  }

  void ReduceScatter(ConstBytes send, Bytes receive, Reduction reduction, Stream& stream) override {
    const Pulse::Waiting waiting(pulse_);
    RANKBENCH_CHECK(ncclReduceScatter(send.data(), receive.data(), Count(receive, reduction),
                                      ToNccl(reduction.type), ToNccl(reduction.op), comm(),
                                      ToCuda(stream)));
  }

  void Reduce(ConstBytes send, Bytes receive, Reduction reduction, int root,
              Stream& stream) override {
    const Pulse::Waiting waiting(pulse_);
    RANKBENCH_CHECK(ncclReduce(send.data(), receive.data(), Count(send, reduction),
                               ToNccl(reduction.type), ToNccl(reduction.op), root, comm(),
                               ToCuda(stream)));
  }

  void AllGather(ConstBytes send, Bytes receive, Stream& stream) override {
    const Pulse::Waiting waiting(pulse_);
    RANKBENCH_CHECK(
        ncclAllGather(send.data(), receive.data(), send.size(), ncclInt8, comm(), ToCuda(stream)));
  }

  void Broadcast(ConstBytes send, Bytes receive, int root, Stream& stream) override {
    const Pulse::Waiting waiting(pulse_);
    RANKBENCH_CHECK(ncclBroadcast(send.data(), receive.data(), receive.size(), ncclInt8, root,
                                  comm(), ToCuda(stream)));
  }

  void Gather(ConstBytes send, Bytes receive, int root, Stream& stream) override {
    AtOnce([&] {
      Post(send, root, stream);
      if (rank_ != root) return;
      for (int peer = 0; peer < size_; ++peer) Expect(Block(receive, peer), peer, stream);
    });
  }

  void Scatter(ConstBytes send, Bytes receive, int root, Stream& stream) override {
    AtOnce([&] {
      Expect(receive, root, stream);
      if (rank_ != root) return;
      for (int peer = 0; peer < size_; ++peer) Post(Block(send, peer), peer, stream);
    });
  }

  void AllToAll(ConstBytes send, Bytes receive, Stream& stream) override {
    AtOnce([&] {
      for (int peer = 0; peer < size_; ++peer) {
        Post(Block(send, peer), peer, stream);
        Expect(Block(receive, peer), peer, stream);
      }
    });
  }

  void AllToAllV(std::span<const ConstBytes> send, std::span<const Bytes> receive,
                 Stream& stream) override {
    AtOnce([&] {
      for (int peer = 0; peer < size_; ++peer) {
        if (!send[peer].empty()) Post(send[peer], peer, stream);
        if (!receive[peer].empty()) Expect(receive[peer], peer, stream);
      }
    });
  }

  void Send(ConstBytes send, int to, Stream& stream) override {
    AtOnce([&] { Post(send, to, stream); });
  }

  void Receive(Bytes receive, int from, Stream& stream) override {
    AtOnce([&] { Expect(receive, from, stream); });
  }

  void SendReceive(ConstBytes send, int to, Bytes receive, int from, Stream& stream) override {
    AtOnce([&] {
      Post(send, to, stream);
      Expect(receive, from, stream);
    });
  }

  Lease Register(Bytes memory) override {
    void* handle = nullptr;
    RANKBENCH_CHECK(ncclCommRegister(comm(), memory.data(), memory.size(), &handle));
    return {handle, [comm = comm()](void* registered) { ncclCommDeregister(comm, registered); }};
  }

 private:
  ncclComm_t comm() const { return static_cast<ncclComm_t>(comm_.get()); }

  static std::size_t Count(ConstBytes memory, Reduction reduction) {
    return memory.size() / BytesOf(reduction.type);
  }

  template <typename View>
  View Block(View all, int rank) const {
    return all.subspan(rank * (all.size() / size_), all.size() / size_);
  }

  template <typename Transfers>
  void AtOnce(const Transfers& transfers) {
    const Pulse::Waiting waiting(pulse_);
    RANKBENCH_CHECK(ncclGroupStart());
    transfers();
    RANKBENCH_CHECK(ncclGroupEnd());
  }

  void Post(ConstBytes send, int to, Stream& stream) {
    RANKBENCH_CHECK(ncclSend(send.data(), send.size(), ncclInt8, to, comm(), ToCuda(stream)));
  }

  void Expect(Bytes receive, int from, Stream& stream) {
    RANKBENCH_CHECK(
        ncclRecv(receive.data(), receive.size(), ncclInt8, from, comm(), ToCuda(stream)));
  }

  Lease comm_;
  int rank_;
  int size_;
  Pulse& pulse_;  // A call blocks while NCCL connects, and while the stream's queue is full.
};

}  // namespace

std::unique_ptr<Communicator> NcclConnections::Connect(const Group& group) {
  ncclUniqueId id{};
  if (group.rank() == 0) RANKBENCH_CHECK(ncclGetUniqueId(&id));
  id = group.Broadcast(id);

  const Pulse::Waiting waiting(group.pulse());
  ncclComm_t comm = nullptr;
  RANKBENCH_CHECK(ncclCommInitRank(&comm, group.size(), id, group.rank()));
  const std::scoped_lock lock(mutex_);
  open_.insert(comm);
  return std::make_unique<NcclCommunicator>(
      Lease(comm, [this](void* handle) { Close(static_cast<ncclComm_t>(handle)); }), group);
}

void NcclConnections::Poll() {
  const std::scoped_lock lock(mutex_);
  for (ncclComm_t comm : open_) {
    ncclResult_t state = ncclSuccess;
    RANKBENCH_CHECK(ncclCommGetAsyncError(comm, &state));
    if (state != ncclInProgress) CheckCall(state, "NCCL");
  }
}

void NcclConnections::Close(ncclComm_t comm) {
  {
    const std::scoped_lock lock(mutex_);
    open_.erase(comm);
  }
  ncclCommDestroy(comm);
}

}  // namespace rankbench
