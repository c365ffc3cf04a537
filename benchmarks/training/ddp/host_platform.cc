#include <ATen/Parallel.h>
#include <malloc.h>
#include <sys/resource.h>
#include <torch/csrc/distributed/c10d/Backend.hpp>

#include <algorithm>
#include <fstream>
#include <string>

#include "rankbench/benchmarks/training/ddp/funnel.h"
#include "rankbench/benchmarks/training/ddp/platform.h"
#include "rankbench/common/machine/memory.h"

namespace rankbench {
namespace {

// The two collectives that the Reducer calls. They run in order beside the step, so that they
// overlap the backward pass as NCCL's do.
class MpiBackend final : public c10d::Backend {
 public:
  MpiBackend(const Group& group, Funnel& funnel)
      : c10d::Backend(group.rank(), group.size()), group_(group.Duplicate()), funnel_(funnel) {}

  // NOLINTNEXTLINE(readability-const-return-type): the base class has it so.
  const std::string getBackendName() const override { return "rankbench_mpi"; }

  c10::intrusive_ptr<c10d::Work> allreduce(std::vector<at::Tensor>& tensors,
                                           const c10d::AllreduceOptions& options) override {
    TORCH_CHECK(options.reduceOp == c10d::ReduceOp::SUM, "the MPI backend can only sum");
    return Queue(tensors, [this](const at::Tensor& tensor) {
      RANKBENCH_CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, tensor.data_ptr<float>(),
                                        c10::checked_convert<int>(tensor.numel(), "int"), MPI_FLOAT,
                                        MPI_SUM, group_.handle()));
    });
  }

  c10::intrusive_ptr<c10d::Work> broadcast(std::vector<at::Tensor>& tensors,
                                           const c10d::BroadcastOptions& options) override {
    const auto root = static_cast<int>(options.rootRank);
    auto work = Queue(tensors, [this, root](const at::Tensor& tensor) {
      RANKBENCH_CHECK_MPI(MPI_Bcast(tensor.data_ptr(),
                                    c10::checked_convert<int>(tensor.nbytes(), "int"), MPI_BYTE,
                                    root, group_.handle()));
    });
    // Its callers use Work::wait, which would drop an error.
    work->getFuture()->waitAndThrow();
    return work;
  }

 private:
  c10::intrusive_ptr<c10d::Work> Queue(const std::vector<at::Tensor>& tensors,
                                       const std::function<void(const at::Tensor&)>& collective) {
    TORCH_CHECK(tensors.size() == 1 && tensors[0].is_contiguous(),
                "the MPI backend takes one contiguous tensor");
    const auto future = c10::make_intrusive<c10::ivalue::Future>(c10::ListType::ofTensors());
    funnel_.Post([=, this] {
      try {
        // MPI would spin until the slowest rank came, on a core that backward needs.
        if (group_.size() > 1) group_.SleepingBarrier();
        const Pulse::Waiting waiting(group_.pulse());
        collective(tensors[0]);
        future->markCompleted(tensors);
      } catch (const std::exception&) {
        future->setError(std::current_exception());
      }
    });
    return c10d::Work::create_from_future(future);
  }

  Group group_;
  Funnel& funnel_;
};

class HostPlatform final : public Platform {
 public:
  explicit HostPlatform(Stream& stream) : stream_(stream) {
    malloc_trim(0);
    held_before_ = ProcessBytes("VmRSS:").value_or(0);
  }

  c10::Device device() const override { return c10::kCPU; }

  c10::intrusive_ptr<c10d::Backend> Connect(const Group& group) override {
    return c10::make_intrusive<MpiBackend>(group, funnel_);
  }

  void Run(const std::function<void()>& step) override {
    funnel_.Run([&] {
      at::init_num_threads();  // OpenMP keeps the number for each thread.
      step();
    });
  }

  std::unique_ptr<Event> Mark() override { return stream_.Record(); }

  std::function<void()> Capture(const std::function<void()>& enqueue) override { return enqueue; }

  void ResetPeakMemory() override {
    malloc_trim(0);
    // See proc(5).
    peak_was_reset_ = (std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good();
  }

  std::optional<std::size_t> PeakMemoryBytes() override {
    const auto peak = peak_was_reset_ ? ProcessBytes("VmHWM:") : std::nullopt;
    return peak > held_before_ ? std::optional(*peak - held_before_) : std::nullopt;
  }

 private:
  Stream& stream_;
  Funnel funnel_;
  std::size_t held_before_ = 0;
  bool peak_was_reset_ = false;
};

}  // namespace

Lease LimitGrowth(std::size_t budget_bytes) {
  auto before = std::make_shared<rlimit>();
  const auto used = ProcessBytes("VmData:");
  if (!used || getrlimit(RLIMIT_DATA, before.get()) != 0) return nullptr;
  const rlimit limit = {std::min<rlim_t>(before->rlim_cur, *used + budget_bytes), before->rlim_max};
  setrlimit(RLIMIT_DATA, &limit);
  return {before.get(), [before](void* /*limit*/) { setrlimit(RLIMIT_DATA, before.get()); }};
}

std::unique_ptr<Platform> OpenHostPlatform(Stream& stream) {
  return std::make_unique<HostPlatform>(stream);
}

}  // namespace rankbench
