#include "rankbench/common/backend/cuda/cuda_backend.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/cuda_device.h"
#include "rankbench/common/backend/cuda/nccl_communicator.h"
#include "rankbench/common/backend/cuda/nccl_log.h"
#include "rankbench/common/backend/gpu_monitor.h"
#include "rankbench/common/backend/gpu_sharing.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/describe.h"
#include "rankbench/common/machine/system_files.h"

namespace rankbench {
namespace {

void RequireGpu(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw InputError(fmt::format(
      "cannot use a GPU: {}. Check the driver with nvidia-smi and CUDA_VISIBLE_DEVICES, or measure "
      "host memory with --backend=host",
      cudaGetErrorString(status)));
}

cudaDeviceProp PropertiesOf(int index) {
  cudaDeviceProp properties{};
  RequireGpu(cudaGetDeviceProperties(&properties, index));
  return properties;
}

Gpu ChooseGpu(int local_rank) {
  int count = 0;
  RequireGpu(cudaGetDeviceCount(&count));
  Gpu gpu{.index = local_rank % count, .uuid = "GPU"};
  const cudaDeviceProp properties = PropertiesOf(gpu.index);
  for (int i = 0; const char byte : properties.uuid.bytes) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) gpu.uuid += '-';
    gpu.uuid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    ++i;
  }
  gpu.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID,
                                properties.pciBusID, properties.pciDeviceID);
  return gpu;
}

// NCCL refuses two ranks on one GPU unless it takes them for ranks of different hosts.
void PoseAsOwnHost(const World& world) {
  setenv("NCCL_HOSTID", fmt::format("rankbench-{}", world.rank()).c_str(), 1);
  if (world.layout().hosts() == 1) setenv("NCCL_SOCKET_IFNAME", "lo", 0);
}

// Of the libraries that were loaded, which need not be those of the headers.
Context DescribeLibraries() {
  int cuda = 0;
  int nccl = 0;
  RANKBENCH_CHECK(cudaRuntimeGetVersion(&cuda));
  RANKBENCH_CHECK(ncclGetVersion(&nccl));
  Context context = {
      {"cuda_version", fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10)},
      {"nccl_version", fmt::format("{}.{}.{}", nccl / 10000, nccl / 100 % 100, nccl % 100)}};
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "ncclGetVersion"), &library) != 0) {
    context["nccl_path"] = std::filesystem::path(library.dli_fname).lexically_normal();
  }
  const std::string driver = ReadSystemFile("/sys/module/nvidia/version");
  if (!driver.empty()) context["driver_version"] = driver;
  return context;
}

// Every rank must call it.
MonitoredGpu ToMonitor(const Gpu& gpu, std::span<const std::string> uuids, const World& world) {
  const cudaDeviceProp properties = PropertiesOf(gpu.index);
  MonitoredGpu monitored{.pci_address = gpu.pci_address,
                         .compute_capability = 10 * properties.major + properties.minor,
                         .multiprocessors = properties.multiProcessorCount,
                         .memory_bus_bits = properties.memoryBusWidth,
                         .ranks_on_it = static_cast<int>(std::ranges::count(uuids, gpu.uuid))};
  const std::vector<double> pids = world.group().AllGather(getpid());
  for (const int rank : world.layout().RanksOn(world.layout().HostOf(world.rank()))) {
    monitored.job_pids.push_back(static_cast<unsigned>(pids[rank]));
  }
  return monitored;
}

class CudaBackend final : public Backend, public Monitored {
 public:
  CudaBackend(Gpu gpu, bool shared, std::unique_ptr<Device> device, const MonitoredGpu& monitored)
      : gpu_(std::move(gpu)),
        shared_(shared),
        device_(std::move(device)),
        monitor_(OpenGpuMonitor(monitored)) {}

  std::optional<Gpu> gpu() const override { return gpu_; }
  Device& device() override { return *device_; }
  std::unique_ptr<Communicator> Connect(const Group& group) override {
    return nccl_.Connect(group);
  }

  Context Describe() override {
    Context context = {{"backend", "cuda"},
                       {"gpu_name", PropertiesOf(gpu_.index).name},
                       {"gpu_shared", shared_ ? "true" : "false"}};
    if (monitor_) context.merge(monitor_->Describe());
    context.merge(DescribeLibraries());
    context.merge(DescribeNcclConf());
    if (std::string network = log_.Network(); !network.empty()) {
      context["nccl_network"] = std::move(network);
    }
    return context;
  }

  std::vector<std::string> Ailments() override {
    std::vector<std::string> texts;
    if (!monitor_) return texts;
    for (Finding& problem : monitor_->Problems()) texts.push_back(std::move(problem.text));
    return texts;
  }

  GpuMonitor* monitor() override { return monitor_.get(); }

  void SampleHealth() override {
    if (monitor_) monitor_->Sample();
  }

  void Poll() override {
    log_.Read();
    nccl_.Poll();
  }

 private:
  Gpu gpu_;
  bool shared_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<GpuMonitor> monitor_;
  NcclLog log_;
  NcclConnections nccl_;
};

}  // namespace

bool CudaSeesGpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess;
}

std::unique_ptr<Backend> OpenCudaBackend(const World& world, bool share_gpu,
                                         std::size_t host_budget_bytes) {
  Gpu gpu;
  world.Together([&] { gpu = ChooseGpu(world.layout().LocalRank(world.rank())); });

  const std::vector<std::string> uuids = world.group().AllGather(gpu.uuid);
  const std::vector<int> sharing = RanksSharingGpu(uuids);
  if (!sharing.empty() && !share_gpu) {
    throw InputError(fmt::format(
        "{} would share {}. Start one rank per GPU, or pass --share_gpu to test correctness",
        FormatRanks(sharing), uuids[sharing.front()]));
  }
  if (!sharing.empty()) PoseAsOwnHost(world);

  world.Together([&] { RequireGpu(cudaSetDevice(gpu.index)); });
  auto device = NewCudaDevice(gpu.index, host_budget_bytes, world.group().pulse());
  return std::make_unique<CudaBackend>(gpu, !sharing.empty(), std::move(device),
                                       ToMonitor(gpu, uuids, world));
}

}  // namespace rankbench
