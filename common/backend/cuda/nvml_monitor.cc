#include <fmt/format.h>
#include <nvml.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "rankbench/common/backend/cuda/nvml_state.h"
#include "rankbench/common/backend/gpu_monitor.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

// In the words of `nvidia-smi topo -m`.
std::string_view NameLink(const Nvml& nvml, nvmlDevice_t a, nvmlDevice_t b) {
  if (a == b) return "X";
  if (nvml.Get<nvmlGpuP2PStatus_t>("nvmlDeviceGetP2PStatus", a, b, NVML_P2P_CAPS_INDEX_NVLINK) ==
      NVML_P2P_STATUS_OK) {
    return "NV";
  }
  const auto level = nvml.Get<nvmlGpuTopologyLevel_t>("nvmlDeviceGetTopologyCommonAncestor", a, b);
  if (!level) return "?";
  if (*level <= NVML_TOPOLOGY_SINGLE) return "PIX";
  if (*level == NVML_TOPOLOGY_MULTIPLE) return "PXB";
  if (*level == NVML_TOPOLOGY_HOSTBRIDGE) return "PHB";
  return *level == NVML_TOPOLOGY_NODE ? "NODE" : "SYS";
}

std::string DescribeTopology(const Nvml& nvml) {
  std::vector<nvmlDevice_t> gpus;
  std::vector<std::string> lines = {"     "};
  for (unsigned i = 0; i < nvml.Get<unsigned>("nvmlDeviceGetCount_v2").value_or(0); ++i) {
    if (const auto gpu = nvml.Get<nvmlDevice_t>("nvmlDeviceGetHandleByIndex_v2", i)) {
      gpus.push_back(*gpu);
      lines.front() += fmt::format("{:>6}", fmt::format("GPU{}", i));
      lines.push_back(fmt::format("GPU{:<2}", i));
    }
  }
  for (std::size_t row = 0; row < gpus.size(); ++row) {
    for (nvmlDevice_t other : gpus) {
      lines[row + 1] += fmt::format("{:>6}", NameLink(nvml, gpus[row], other));
    }
  }
  return Join(lines, "\n");
}

// Dense 16-bit FLOP of a multiprocessor in one clock. In the other architectures it differs
// between models.
double MatrixFlopOf(int compute_capability) {
  switch (compute_capability) {
    case 70:
      return 1024;
    case 80:
      return 2048;
    case 90:
      return 4096;
    case 100:
    case 103:
      return 8192;
    default:
      return 0;
  }
}

class NvmlMonitor final : public GpuMonitor {
 public:
  NvmlMonitor(std::unique_ptr<Nvml> nvml, nvmlDevice_t gpu, MonitoredGpu facts)
      : nvml_(std::move(nvml)), gpu_(gpu), facts_(std::move(facts)), health_(ReadState()) {
    // Processes are left out: those of the launch before may still be ending.
    health_.Note({CurrentLink(), ThrottleReasons()});

    if (const auto events = nvml_->Get<nvmlEventSet_t>("nvmlEventSetCreate")) {
      events_ = Lease(*events, [library = nvml_.get()](void* set) {
        library->Call("nvmlEventSetFree", static_cast<nvmlEventSet_t>(set));
      });
      const unsigned long long types = nvmlEventTypeXidCriticalError;
      if (!nvml_->Call("nvmlDeviceRegisterEvents", gpu_, types, *events)) events_.reset();
    }
  }

  Context Describe() const override {
    const GpuState state = ReadState();
    Context context = DescribeSettings(state);
    context.merge(DescribeLineRates(state));
    context.merge(health_.Describe());
    return context;
  }

  void Sample() override {
    const auto sensor = [&](double unit, const char* function, auto... arguments) {
      const auto value = nvml_->Get<unsigned>(function, gpu_, arguments...);
      return value ? *value * unit : std::numeric_limits<double>::quiet_NaN();
    };
    sensors_.KeepWorst({sensor(1, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM),
                        sensor(1e-3, "nvmlDeviceGetPowerUsage"),
                        sensor(1, "nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU)});
    const int others = CountOthers(Processes(), facts_.ranks_on_it * facts_.launches);
    health_.Note({CurrentLink(), ThrottleReasons(), others, TakeXids()});
  }

  std::vector<Finding> Problems() override {
    health_.Note({.xids = TakeXids()});
    return health_.Problems(ReadState());
  }
  Sensors TakeSensors() override { return std::exchange(sensors_, {}); }

  std::optional<std::size_t> FreeBytes() const override {
    const auto memory = nvml_->Get<nvmlMemory_t>("nvmlDeviceGetMemoryInfo", gpu_);
    return memory ? std::optional<std::size_t>(memory->free) : std::nullopt;
  }

  std::function<bool()> WatchOthersMemory() const override {
    return [this, before = Processes()] {
      std::map<unsigned, unsigned long long> growth;
      for (const nvmlProcessInfo_t& now : Processes()) growth[now.pid] += now.usedGpuMemory;
      for (const nvmlProcessInfo_t& then : before) growth[then.pid] -= then.usedGpuMemory;
      std::vector<nvmlProcessInfo_t> changed;
      for (const auto& [pid, bytes] : growth) {
        if (bytes != 0) changed.push_back({.pid = pid});
      }
      return CountOthers(changed, facts_.ranks_on_it) > 0;
    };
  }

 private:
  // 0 where unknown.
  template <typename... Arguments>
  unsigned Number(const char* function, Arguments... arguments) const {
    return nvml_->Get<unsigned>(function, gpu_, arguments...).value_or(0);
  }

  template <typename... Arguments>
  std::optional<std::uint64_t> Count(const char* function, Arguments... arguments) const {
    return nvml_->Get<unsigned long long>(function, gpu_, arguments...);
  }

  GpuState ReadState() const { return ReadGpuState(*nvml_, gpu_, facts_); }

  // Those since the last call. It does not wait, and a flood of them does not hold it up.
  std::set<int> TakeXids() {
    constexpr int kMostEvents = 64;
    std::set<int> xids;
    for (int i = 0; events_ && i < kMostEvents; ++i) {
      nvmlEventData_t event{};
      auto* const set = static_cast<nvmlEventSet_t>(events_.get());
      if (!nvml_->Call("nvmlEventSetWait_v2", set, &event, 0U)) break;
      if (event.eventType != nvmlEventTypeXidCriticalError) continue;
      xids.insert(static_cast<int>(event.eventData));
    }
    return xids;
  }

  PcieLink CurrentLink() const {
    return {Number("nvmlDeviceGetCurrPcieLinkGeneration"),
            Number("nvmlDeviceGetCurrPcieLinkWidth")};
  }

  // Drivers from 535 on have both names.
  std::uint64_t ThrottleReasons() const {
    const auto reasons = Count("nvmlDeviceGetCurrentClocksEventReasons");
    return reasons ? *reasons : Count("nvmlDeviceGetCurrentClocksThrottleReasons").value_or(0);
  }

  std::vector<nvmlProcessInfo_t> Processes() const {
    constexpr unsigned kMostProcesses = 1024;
    std::vector<nvmlProcessInfo_t> processes(kMostProcesses);
    unsigned count = kMostProcesses;
    if (!nvml_->Call("nvmlDeviceGetComputeRunningProcesses_v3", gpu_, &count, processes.data())) {
      return {};
    }
    processes.resize(count);
    return processes;
  }

  // Of `processes`, among which the job has `ours`. In a container the ids may be those of another
  // PID namespace, so the count decides too. And a rank may open a neighbour's GPU, so the count
  // alone does not.
  int CountOthers(const std::vector<nvmlProcessInfo_t>& processes, int ours) const {
    const auto strangers = std::ranges::count_if(processes, [&](const nvmlProcessInfo_t& process) {
      return std::ranges::count(facts_.job_pids, process.pid) == 0;
    });
    return static_cast<int>(std::min(strangers, std::ssize(processes) - ours));
  }

  Context DescribeSettings(const GpuState& state) const {
    Context context = {{"gpu_topology", DescribeTopology(*nvml_)}};
    std::array<char, NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE> driver{};
    if (nvml_->Call("nvmlSystemGetDriverVersion", driver.data(), unsigned{driver.size()})) {
      context["driver_version"] = driver.data();
    }
    const auto add_number = [&](const char* key, unsigned value) {
      if (value != 0) context[key] = std::to_string(value);
    };
    add_number("gpu_max_clock_mhz", Number("nvmlDeviceGetMaxClockInfo", NVML_CLOCK_SM));
    add_number("gpu_max_memory_clock_mhz", Number("nvmlDeviceGetMaxClockInfo", NVML_CLOCK_MEM));
    add_number("gpu_application_clock_mhz",
               Number("nvmlDeviceGetApplicationsClock", NVML_CLOCK_SM));
    add_number("gpu_power_limit_w", state.power_limit_w);
    add_number(kGpuCountKey, state.host_gpus);
    if (!state.mig) context[kNvLinksKey] = std::to_string(state.active_nvlinks);
    if (state.nvswitch && state.active_nvlinks > 0) context[kNvSwitchKey] = "true";
    std::array<char, NVML_DEVICE_VBIOS_VERSION_BUFFER_SIZE> vbios{};
    if (nvml_->Call("nvmlDeviceGetVbiosVersion", gpu_, vbios.data(), unsigned{vbios.size()})) {
      context[kVbiosKey] = vbios.data();
    }
    if (const auto index = nvml_->Get<unsigned>("nvmlDeviceGetIndex", gpu_)) {
      context[kGpuIndicesKey] = std::to_string(*index);
    }

    const auto add_switch = [&](const char* key, std::optional<nvmlEnableState_t> state) {
      if (state) context[key] = *state == NVML_FEATURE_ENABLED ? "on" : "off";
    };
    add_switch("gpu_persistence",
               nvml_->Get<nvmlEnableState_t>("nvmlDeviceGetPersistenceMode", gpu_));
    nvmlEnableState_t ecc = NVML_FEATURE_DISABLED;
    if (nvml_->Get<nvmlEnableState_t>("nvmlDeviceGetEccMode", gpu_, &ecc)) {
      add_switch("gpu_ecc", ecc);  // The last result is the mode after the next reboot.
    }
    return context;
  }

  Context DescribeLineRates(const GpuState& state) const {
    Context context;
    RecordLineRate(LineRate::kNvLink, state.nvlink_rate, context);

    // Memory moves data on both edges of its clock.
    const double memory_gigahertz = Number("nvmlDeviceGetMaxClockInfo", NVML_CLOCK_MEM) / 1e3;
    RecordLineRate(LineRate::kGpuMemory, 2 * memory_gigahertz * facts_.memory_bus_bits / 8,
                   context);

    const int capability = facts_.compute_capability;
    const double terahertz = Number("nvmlDeviceGetMaxClockInfo", NVML_CLOCK_SM) / 1e6;
    const double tflops = facts_.multiprocessors * terahertz * MatrixFlopOf(capability);
    RecordLineRate(LineRate::kMatrix16Bit, tflops, context);
    if (capability >= 80) RecordLineRate(LineRate::kMatrixTf32, tflops / 2, context);
    if (capability >= 90) RecordLineRate(LineRate::kMatrix8Bit, tflops * 2, context);
    return context;
  }

  std::unique_ptr<Nvml> nvml_;
  nvmlDevice_t gpu_;
  MonitoredGpu facts_;
  GpuHealth health_;
  Sensors sensors_;
  Lease events_;  // Null where the driver reports no Xid errors.
};

}  // namespace

std::unique_ptr<GpuMonitor> OpenGpuMonitor(const MonitoredGpu& gpu) {
  auto nvml = std::make_unique<Nvml>();
  const auto handle =
      nvml->Get<nvmlDevice_t>("nvmlDeviceGetHandleByPciBusId_v2", gpu.pci_address.c_str());
  return handle ? std::make_unique<NvmlMonitor>(std::move(nvml), *handle, gpu) : nullptr;
}

}  // namespace rankbench
