// The real benchmarks on a host backend that is rigged as the variable RIG says:
//   defer      work runs only when it is waited for
//   drop       the communicator and the kernels do nothing
//   corrupt    rank 1 gets a bit wrong in copies of kRiggedBytes and in float32 all-reduces
//   decay      from its fifth matrix product on, rank 1 gets the lowest bit of one entry wrong
//   slow_rank  rank 1 is slow at copies of kRiggedBytes
//   switch     such copies are slow on all ranks, and all but rank 0 take turns at the file SWITCH
//   slow_link  exchanges between ranks 0 and 2 are slow
//   blocks     pinned memory comes in blocks that are slow to get, and one has room from the start
//   gpu        there are graphs, of 3 MiB each, and the first all-reduce takes 7 MiB
//   neighbor   as gpu, but another process frees memory during the first all-reduce

#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <thread>
#include <vector>

#include "rankbench/common/backend/host/host_backend.h"
#include "rankbench/common/base/descriptor.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/tests/support/deferring_device.h"
#include "rankbench/fixtures/main.h"

namespace rankbench {
namespace {

// No copy that fills or checks a buffer has this size.
constexpr std::size_t kRiggedBytes = 5'000'000;

bool Rigged(std::string_view rig) {
  const char* chosen = std::getenv("RIG");
  return chosen != nullptr && rig == chosen;
}

int WorldRank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

bool ImitatesGpu() { return Rigged("gpu") || Rigged("neighbor"); }

// Of the imitated GPU, on which another process holds 30 of 80 GiB.
std::size_t free_bytes = 50 * kGiB;

void NoteAllReduce() {
  static bool connected = false;
  if (std::exchange(connected, true)) return;
  free_bytes = Rigged("neighbor") ? free_bytes + kGiB : free_bytes - 7 * kMiB;
}

void Dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds(200)); }

void CrossSwitch() {
  const char* const path = std::getenv("SWITCH");
  const Descriptor shared(path == nullptr ? -1 : open(path, O_RDONLY));
  if (WorldRank() > 0) flock(shared.get(), LOCK_EX);
  Dawdle();
}

class RiggedStream final : public HostStream {
 public:
  RiggedStream() : HostStream(Runs::kLater) {}

  void Copy(Bytes to, ConstBytes from) override {
    std::memcpy(to.data(), from.data(), from.size());
    if (to.size() == kRiggedBytes && Rigged("switch")) CrossSwitch();
    if (to.size() != kRiggedBytes || WorldRank() != 1) return;
    if (Rigged("corrupt")) to.back() ^= std::byte{1};
    if (Rigged("slow_rank")) Dawdle();
  }

  std::unique_ptr<Event> Record() override { return HostStream().Record(); }  // Never dropped.

  Lease CaptureGraph(const std::function<void()>& enqueue) override {
    if (!ImitatesGpu()) return HostStream::CaptureGraph(enqueue);
    capturing_ = std::make_unique<Graph>();
    enqueue();
    return {capturing_.release(), [](void* graph) { delete static_cast<Graph*>(graph); }};
  }

  std::function<void()> Instantiate(const Lease& graph) override {
    free_bytes -= 3 * kMiB;
    return [nodes = *static_cast<const Graph*>(graph.get())] {
      for (const auto& node : nodes) node();
    };
  }

 private:
  using Graph = std::vector<std::function<void()>>;

  void Push(const std::function<void()>& work) override {
    if (capturing_) {
      capturing_->push_back(work);
    } else if (!Rigged("drop")) {
      work();
    }
  }

  std::unique_ptr<Graph> capturing_;
};

class RiggedDevice final : public HostDevice {
 public:
  Stream& stream() override { return stream_; }
  std::unique_ptr<Stream> NewStream() override { return std::make_unique<RiggedStream>(); }
  std::size_t cache_bytes() const override { return 4096; }  // Small rings are quick to fill.

  std::size_t pinned_block_bytes() const override { return Rigged("blocks") ? kBlockBytes : 0; }

  std::optional<std::size_t> FreeBytes() const override {
    return ImitatesGpu() ? std::optional(free_bytes) : std::nullopt;
  }

  Buffer Allocate(Memory kind, std::size_t bytes) override {
    if (kind != Memory::kPinned || !Rigged("blocks")) return HostDevice::Allocate(kind, bytes);
    const auto blocks = [](std::size_t all) { return (all + kBlockBytes - 1) / kBlockBytes; };
    if (blocks(pinned_ + bytes) > blocks(pinned_)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    pinned_ += bytes;
    const auto release = [this, bytes](void* memory) {
      std::free(memory);
      pinned_ -= bytes;
    };
    return {Lease(std::malloc(bytes), release), bytes};
  }

  Multiply PlanProduct(const ProductShape& shape, Stream& stream) override {
    return [this, multiply = HostDevice::PlanProduct(shape, stream)](Bytes c, auto... operands) {
      multiply(c, operands...);
      if (Rigged("decay") && WorldRank() == 1 && ++products_ >= 5) c[c.size() / 2] ^= std::byte{1};
    };
  }

 private:
  static constexpr std::size_t kBlockBytes = 2 * kMiB;

  RiggedStream stream_;
  std::size_t pinned_ = 100 * kKiB;
  int products_ = 0;
};

std::unique_ptr<Backend> OpenRigged(const BackendRequest& /*request*/, const World& /*world*/) {
  if (Rigged("defer")) return OpenHostBackend(std::make_unique<DeferringDevice>(), "a test");
  return OpenHostBackend(std::make_unique<RiggedDevice>(), "a test");
}

}  // namespace
}  // namespace rankbench

// MPI's profiling interface lets a program stand in for any call.
// NOLINTBEGIN(readability-identifier-naming)

int MPI_Allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  const int status = PMPI_Allreduce(send, receive, count, type, op, comm);
  if (type == MPI_FLOAT) rankbench::NoteAllReduce();
  if (type == MPI_FLOAT && rankbench::Rigged("corrupt") && rankbench::WorldRank() == 1) {
    static_cast<float*>(receive)[count - 1] += 1;
  }
  return status;
}

int MPI_Sendrecv(const void* send, int send_count, MPI_Datatype send_type, int to, int send_tag,
                 void* receive, int receive_count, MPI_Datatype receive_type, int from,
                 int receive_tag, MPI_Comm comm, MPI_Status* status) {
  if (rankbench::Rigged("slow_link") && rankbench::WorldRank() == 0 && to == 2) rankbench::Dawdle();
  return PMPI_Sendrecv(send, send_count, send_type, to, send_tag, receive, receive_count,
                       receive_type, from, receive_tag, comm, status);
}

// NOLINTEND(readability-identifier-naming)

int main(int argc, char** argv) { return rankbench::Main(argc, argv, rankbench::OpenRigged); }
