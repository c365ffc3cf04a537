#include "rankbench/benchmarks/training/runtime.h"

#include <ATen/Parallel.h>
#include <sched.h>
#include <torch/version.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <thread>

#include "rankbench/benchmarks/training/torch_cuda.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// Only the CUDA allocator has an exception type of its own. The CPU's allocator, the CUDA runtime,
// cuBLAS and cuDNN differ from other failures by their words alone.
constexpr auto kOutOfMemoryPhrases =
    std::to_array<std::string_view>({"out of memory", "can't allocate memory", "not enough memory",
                                     "_ALLOC_FAILED", "_ALLOCATION_FAILED"});

bool MeansOutOfMemory(std::string_view message) {
  return std::ranges::any_of(kOutOfMemoryPhrases, [&](std::string_view phrase) {
    return message.find(phrase) != std::string_view::npos;
  });
}

// Leaves out the failed assertion before the cause, and the allocator's statistics after it.
std::string Cause(std::string_view message) {
  if (const auto start = message.find("DefaultCPUAllocator"); start != std::string_view::npos) {
    message.remove_prefix(start);
  }
  return std::string(message.substr(0, std::min(message.find('\n'), message.find(" GPU "))));
}

// A letter for each core: 'y' where this process may run.
std::string AllowedCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) {
    // The machine has more cores than the set holds.
    return std::string(std::thread::hardware_concurrency(), 'y');
  }
  std::string cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) cores += CPU_ISSET(core, &allowed) ? 'y' : 'n';
  return cores;
}

bool Overlap(std::string_view some, std::string_view others) {
  for (std::size_t core = 0; core < std::min(some.size(), others.size()); ++core) {
    if (some[core] == 'y' && others[core] == 'y') return true;
  }
  return false;
}

class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) { at::set_num_threads(std::min(threads, before_)); }
  ~ThreadLimit() { at::set_num_threads(before_); }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  int before_ = at::get_num_threads();
};

void TranslateOutOfMemory(const std::function<void()>& body) {
  try {
    body();
  } catch (const c10::Error& error) {
    if (!MeansOutOfMemory(error.msg())) throw;
    throw OutOfMemory(Cause(error.msg()));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory("out of host memory");
  }
}

}  // namespace

c10::Device TorchDevice(const Backend& backend) {
  const auto gpu = backend.gpu();
  return gpu ? torch_cuda::Open(gpu->index) : c10::Device(c10::kCPU);
}

void DescribeTorch(Suite& suite) {
  suite.Describe("torch_version", TORCH_VERSION);
  if (!suite.on_gpu()) return;
  for (const auto& [key, value] : torch_cuda::Describe()) suite.Describe(key, value);
}

int CoresPerRank(const World& world) {
  const std::string own = AllowedCores();
  const Group host = world.group().Split(world.layout().HostOf(world.rank())).value();
  const auto sharers = std::ranges::count_if(
      host.AllGather(own), [&](const std::string& theirs) { return Overlap(own, theirs); });
  return std::max(1, static_cast<int>(std::ranges::count(own, 'y') / sharers));
}

Lease HoldTorchCache(Backend& backend) {
  if (!TorchDevice(backend).is_cuda()) return nullptr;
  return {&backend, [](void* /*backend*/) { torch_cuda::ReleaseCachedMemory(); }};
}

void RunWithTorch(Backend& backend, int threads, const std::function<void()>& body) {
  const ThreadLimit limit(threads);
  const Lease stream = UseStream(backend, backend.device().stream());
  TranslateOutOfMemory(body);
}

Lease UseStream(const Backend& backend, Stream& stream) {
  const c10::Device device = TorchDevice(backend);
  return device.is_cuda() ? torch_cuda::UseStream(device, stream) : nullptr;
}

}  // namespace rankbench
