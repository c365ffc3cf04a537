#include "rankbench/common/backend/cuda/cuda_backend.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/cuda_device.h"
#include "rankbench/common/backend/cuda/gpu_placement.h"
#include "rankbench/common/backend/cuda/nccl_connections.h"
#include "rankbench/common/backend/gpu_monitor.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/machine/describe.h"
#include "rankbench/common/machine/system_files.h"
#include "rankbench/common/result/inventory.h"

namespace rankbench {
namespace {

struct DriverStart {
  cudaError_t status = cudaSuccess;
  int gpus = 0;
  double seconds = 0;
};

// The process's first call of CUDA, which loads the driver and has it open the GPUs.
const DriverStart& StartDriver() {
  static const DriverStart started = [] {
    DriverStart first;
    const auto start = std::chrono::steady_clock::now();
    first.status = cudaGetDeviceCount(&first.gpus);
    first.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return first;
  }();
  return started;
}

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
  RequireGpu(StartDriver().status);
  Gpu gpu{.index = local_rank % StartDriver().gpus, .uuid = "GPU"};
  const cudaDeviceProp properties = PropertiesOf(gpu.index);
  for (int i = 0; const char byte : properties.uuid.bytes) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) gpu.uuid += '-';
    gpu.uuid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    ++i;
  }
  gpu.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID,
                                properties.pciBusID, properties.pciDeviceID);
  int mode = cudaComputeModeDefault;
  RequireGpu(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, gpu.index));
  gpu.exclusive = mode != cudaComputeModeDefault;
  return gpu;
}

std::string CudaVersionFrom(cudaError_t (*get_version)(int*)) {
  int version = 0;
  RANKBENCH_CHECK(get_version(&version));
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

// Of the libraries that were loaded, which need not be those of the headers.
Context DescribeCuda() {
  Context context = DescribeLibcuda();
  // Where the file's name does not say it, what it supports still tells two branches apart.
  context.emplace("libcuda_version",
                  fmt::format("unknown (CUDA {})", CudaVersionFrom(cudaDriverGetVersion)));
  context["cuda_version"] = CudaVersionFrom(cudaRuntimeGetVersion);
  if (std::string cublas = CublasVersion(); !cublas.empty()) {
    context["cublas_version"] = std::move(cublas);
  }
  const char* const queues = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  context["cuda_max_connections"] = queues == nullptr ? "8" : queues;  // That is CUDA's default.
  const std::string driver = ReadSystemFile("/sys/module/nvidia/version");
  if (!driver.empty()) context["driver_version"] = driver;
  return context;
}

// Every rank must call it. The other side of a pair counts as part of the job.
MonitoredGpu ToMonitor(const Gpu& gpu, const BackendRequest& request, const World& world) {
  const std::vector<std::string> uuids = world.group().AllGather(gpu.uuid);
  const cudaDeviceProp properties = PropertiesOf(gpu.index);
  MonitoredGpu monitored{.pci_address = gpu.pci_address,
                         .compute_capability = 10 * properties.major + properties.minor,
                         .multiprocessors = properties.multiProcessorCount,
                         .memory_bus_bits = properties.memoryBusWidth,
                         .ranks_on_it = static_cast<int>(std::ranges::count(uuids, gpu.uuid)),
                         .launches = request.launches()};
  const std::vector<double> pids = world.group().AllGather(getpid());
  for (const int rank : world.layout().RanksOn(world.layout().HostOf(world.rank()))) {
    monitored.job_pids.push_back(static_cast<unsigned>(pids[rank]));
    if (request.launches() > 1) monitored.job_pids.push_back(request.partner_pids.at(rank));
  }
  return monitored;
}

// Every rank must call it. Throws InputError on all of them alike.
Cost CreateContext(const Gpu& gpu, const GpuMonitor* monitor, const World& world) {
  const auto create = [&] {
    RequireGpu(cudaSetDevice(gpu.index));
    RequireGpu(cudaFree(nullptr));  // It needs the context, so none of the work is put off.
  };
  Cost cost = MeasureCost([&] { world.Together(create); },
                          [&] { return monitor == nullptr ? std::nullopt : monitor->FreeBytes(); },
                          [&] { world.group().Barrier(); }, monitor);
  cost.seconds += StartDriver().seconds;
  return cost;
}

// NCCL hangs unless the kernels of all ranks on a GPU fit on it together, so its manual advises a
// limit. Four channels still split the data.
constexpr int kSharedNodeCtas = 4;

class CudaBackend final : public Backend {
 public:
  CudaBackend(Gpu gpu, GpuPlacement placement, std::unique_ptr<Device> device,
              std::unique_ptr<GpuMonitor> monitor, Cost context_cost, int least_compute_major)
      : gpu_(std::move(gpu)),
        placement_(std::move(placement)),
        device_(std::move(device)),
        monitor_(std::move(monitor)),
        context_cost_(context_cost),
        nccl_(least_compute_major) {}

  std::optional<Gpu> gpu() const override { return gpu_; }
  Device& device() override { return *device_; }
  std::unique_ptr<Communicator> Connect(const Group& group) override {
    return ConnectWith(group, {});
  }

  std::unique_ptr<Communicator> ConnectWith(const Group& group,
                                            const CommunicatorSettings& settings) override {
    CheckReach(group);
    if (settings.max_ctas > 0 && group.Max(NcclSetting("NCCL_MAX_CTAS").empty() ? 0 : 1) > 0) {
      throw Skip("NCCL_MAX_CTAS would replace this limit on CTAs");
    }
    CommunicatorSettings complete = settings;
    if (complete.max_ctas == 0 && placement_.shared_as_node()) complete.max_ctas = kSharedNodeCtas;
    return nccl_.Connect(group, complete);
  }

  void CheckReach(const Group& group) override { placement_.CheckReach(group); }

  Cost context_cost() const override { return context_cost_; }

  Context Describe() override {
    Context context = {{"backend", "cuda"}, {"gpu_name", PropertiesOf(gpu_.index).name}};
    if (monitor_) context.merge(monitor_->Describe());
    context.insert({{kGpuIndicesKey, std::to_string(gpu_.index)},  // Unless the monitor knows it.
                    {kGpuAddressesKey, gpu_.pci_address},
                    {kGpuUuidsKey, gpu_.uuid}});
    context.merge(placement_.Describe());
    context.merge(DescribeCuda());
    context.merge(nccl_.Describe());
    return context;
  }

  GpuMonitor* monitor() override { return monitor_.get(); }

  void SampleHealth() override {
    if (monitor_) monitor_->Sample();
  }

  void Poll() override { nccl_.Poll(); }

 private:
  Gpu gpu_;
  GpuPlacement placement_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<GpuMonitor> monitor_;
  Cost context_cost_;
  NcclConnections nccl_;
};

}  // namespace

bool CudaSeesGpu() { return StartDriver().status == cudaSuccess; }

std::unique_ptr<Backend> OpenCudaBackend(const World& world, const BackendRequest& request,
                                         std::size_t host_budget_bytes) {
  Gpu gpu;
  world.Together([&] { gpu = ChooseGpu(world.layout().LocalRank(world.rank())); });

  GpuPlacement placement(gpu, request, world);
  const auto least_compute_major =
      static_cast<int>(world.group().Min(PropertiesOf(gpu.index).major));

  std::unique_ptr<GpuMonitor> monitor = OpenGpuMonitor(ToMonitor(gpu, request, world));
  const Cost context_cost = CreateContext(gpu, monitor.get(), world);
  auto device = NewCudaDevice(gpu.index, host_budget_bytes, world.group().pulse());
  return std::make_unique<CudaBackend>(std::move(gpu), std::move(placement), std::move(device),
                                       std::move(monitor), context_cost, least_compute_major);
}

}  // namespace rankbench
