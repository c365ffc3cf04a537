#include <array>

#include "rankbench/common/backend/cuda/nccl_connections.h"
#include "rankbench/common/backend/cuda/nccl_library.h"
#include "rankbench/common/backend/graph_memory.h"
#include "rankbench/common/base/error.h"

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

// From NCCL 2.27 on. An ncclWindow_t is a pointer, and 1 is NCCL_WIN_COLL_SYMMETRIC.
using RegisterWindowCall = ncclResult_t(ncclComm_t, void*, std::size_t, void**, int);
using DeregisterWindowCall = ncclResult_t(ncclComm_t, void*);
constexpr int kSymmetricWindow = 1;

// From NCCL 2.28 on. They are the same sends and receives as ours, but for the copy engines.
struct NativeCalls {
  using ToAll = ncclResult_t(const void*, void*, std::size_t, ncclDataType_t, ncclComm_t,
                             cudaStream_t);
  using Rooted = ncclResult_t(const void*, void*, std::size_t, ncclDataType_t, int, ncclComm_t,
                              cudaStream_t);

  ToAll* all_to_all = FindInNccl<ToAll>("ncclAlltoAll");
  Rooted* gather = FindInNccl<Rooted>("ncclGather");
  Rooted* scatter = FindInNccl<Rooted>("ncclScatter");
};

class NcclCommunicator final : public Communicator {
 public:
  NcclCommunicator(Lease comm, const Group& group, NcclSetUp set_up)
      : comm_(std::move(comm)),
        rank_(group.rank()),
        size_(group.size()),
        pulse_(group.pulse()),
        set_up_(std::move(set_up)) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  GraphMemory& graph_memory() override { return graph_memory_; }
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
      if (set_up_.copy_engines) {
        return CheckCall(native_.gather(send.data(), receive.data(), send.size(), ncclInt8, root,
                                        comm(), ToCuda(stream)),
                         "ncclGather");
      }
      Post(send, root, stream);
      if (rank_ != root) return;
      for (int peer = 0; peer < size_; ++peer) Expect(Block(receive, peer), peer, stream);
    });
  }

  void Scatter(ConstBytes send, Bytes receive, int root, Stream& stream) override {
    AtOnce([&] {
      if (set_up_.copy_engines) {
        return CheckCall(native_.scatter(send.data(), receive.data(), receive.size(), ncclInt8,
                                         root, comm(), ToCuda(stream)),
                         "ncclScatter");
      }
      Expect(receive, root, stream);
      if (rank_ != root) return;
      for (int peer = 0; peer < size_; ++peer) Post(Block(send, peer), peer, stream);
    });
  }

  void AllToAll(ConstBytes send, Bytes receive, Stream& stream) override {
    AtOnce([&] {
      if (set_up_.copy_engines) {
        return CheckCall(native_.all_to_all(send.data(), receive.data(), send.size() / size_,
                                            ncclInt8, comm(), ToCuda(stream)),
                         "ncclAlltoAll");
      }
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
    if (handle == nullptr) {
      throw Skip("NCCL declined to register the buffer: see NCCL_LOCAL_REGISTER");
    }
    return {handle, [comm = comm()](void* registered) { ncclCommDeregister(comm, registered); }};
  }

  Lease RegisterWindow(Bytes memory) override {
    if (const std::string lack = NcclLacks("symmetric windows", 27); !lack.empty()) {
      throw Skip(lack);
    }
    const Pulse::Waiting waiting(pulse_);
    constexpr const char* kCall = "ncclCommWindowRegister";
    void* window = nullptr;
    CheckCall(FindInNccl<RegisterWindowCall>(kCall)(comm(), memory.data(), memory.size(), &window,
                                                    kSymmetricWindow),
              kCall);
    return {window, [comm = comm()](void* registered) {
              FindInNccl<DeregisterWindowCall>("ncclCommWindowDeregister")(comm, registered);
            }};
  }

  // NCCL 2.28 logs only a communicator's first use of the copy engines. It then uses them for every
  // call on windows that it logs no kernel for.
  std::optional<Choice> ChoiceFor(const std::function<void()>& calls) override {
    std::optional<Choice> choice = set_up_.log.ChoiceFor(calls);
    if (rank_ != 0) return std::nullopt;
    if (!set_up_.copy_engines || NcclVersion() >= NCCL_VERSION(2, 29, 0)) return choice;
    if (choice && choice->engine == Choice::Engine::kCopyEngines) first_copy_ = choice;
    return choice ? choice : first_copy_;
  }

 private:
  ncclComm_t comm() const { return static_cast<ncclComm_t>(comm_.get()); }

  // Of the elements to reduce. Throws Skip for a type that NCCL cannot reduce here.
  std::size_t Count(ConstBytes memory, Reduction reduction) const {
    const bool float8 =
        reduction.type == DataType::kFloat8E4M3 || reduction.type == DataType::kFloat8E5M2;
    if (float8 && !set_up_.why_no_float8.empty()) throw Skip(set_up_.why_no_float8);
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

  GraphMemory graph_memory_;  // It must outlive the ncclComm_t.
  Lease comm_;
  int rank_;
  int size_;
  Pulse& pulse_;  // A call blocks while NCCL connects, and while the stream's queue is full.
  NcclSetUp set_up_;
  NativeCalls native_;
  std::optional<Choice> first_copy_;
};

}  // namespace

std::unique_ptr<Communicator> NewNcclCommunicator(Lease comm, const Group& group,
                                                  NcclSetUp set_up) {
  return std::make_unique<NcclCommunicator>(std::move(comm), group, std::move(set_up));
}

}  // namespace rankbench
