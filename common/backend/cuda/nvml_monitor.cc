#include <dlfcn.h>
#include <fmt/format.h>
#include <nvml.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "rankbench/common/backend/device.h"
#include "rankbench/common/backend/gpu_monitor.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/system_files.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

// NVML comes with the driver, so it is loaded at run time: the program must start without one.
class Nvml {
 public:
  Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW), dlclose) {
    if (library_ && !Call("nvmlInit_v2")) library_.reset();
  }
  ~Nvml() { Call("nvmlShutdown"); }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  // False where the driver lacks the function or the GPU the feature.
  template <typename... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    void* const function = library_ ? dlsym(library_.get(), name) : nullptr;
    return function != nullptr &&
           reinterpret_cast<nvmlReturn_t (*)(Arguments...)>(function)(arguments...) == NVML_SUCCESS;
  }

  // For a function whose last parameter receives its result.
  template <typename Result, typename... Arguments>
  std::optional<Result> Get(const char* name, Arguments... arguments) const {
    Result result{};
    return Call(name, arguments..., &result) ? std::optional(result) : std::nullopt;
  }

  // One of NVML_FI_DEV_*, for the link `scope` where it has one. All that are read are unsigned.
  std::optional<std::uint64_t> Field(nvmlDevice_t gpu, unsigned id, unsigned scope = 0) const {
    nvmlFieldValue_t field{.fieldId = id, .scopeId = scope};
    if (!Call("nvmlDeviceGetFieldValues", gpu, 1, &field) || field.nvmlReturn != NVML_SUCCESS) {
      return std::nullopt;
    }
    return field.valueType == NVML_VALUE_TYPE_UNSIGNED_INT ? field.value.uiVal : field.value.ullVal;
  }

 private:
  Lease library_;
};

// Those of NVML_FI_DEV_* that the headers of older toolkits lack. Their numbers never change.
enum NvmlField : unsigned {
  kNvLinkSpeed = 164,
  kC2cLinkCount = 170,
  kC2cLinkStatus = 171,
  kC2cLinkSpeed = 172,
  kNvLinkRecoveries = 215,
};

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
    health_.Note({CurrentLink(), ThrottleReasons(), CountOtherProcesses()});
  }

  std::vector<Finding> Problems() const override { return health_.Problems(ReadState()); }
  Sensors TakeSensors() override { return std::exchange(sensors_, {}); }

  std::optional<std::size_t> FreeBytes() const override {
    const auto memory = nvml_->Get<nvmlMemory_t>("nvmlDeviceGetMemoryInfo", gpu_);
    return memory ? std::optional<std::size_t>(memory->free) : std::nullopt;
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

  PcieLink CurrentLink() const {
    return {Number("nvmlDeviceGetCurrPcieLinkGeneration"),
            Number("nvmlDeviceGetCurrPcieLinkWidth")};
  }

  // Drivers from 535 on have both names.
  std::uint64_t ThrottleReasons() const {
    const auto reasons = Count("nvmlDeviceGetCurrentClocksEventReasons");
    return reasons ? *reasons : Count("nvmlDeviceGetCurrentClocksThrottleReasons").value_or(0);
  }

  // In a container the ids may be those of another PID namespace, so the count decides too. And a
  // rank may open a neighbour's GPU, so the count alone does not.
  int CountOtherProcesses() const {
    constexpr unsigned kMostProcesses = 1024;
    std::vector<nvmlProcessInfo_t> processes(kMostProcesses);
    unsigned count = kMostProcesses;
    if (!nvml_->Call("nvmlDeviceGetComputeRunningProcesses_v3", gpu_, &count, processes.data())) {
      return 0;
    }
    processes.resize(count);
    const auto strangers = std::ranges::count_if(processes, [&](const nvmlProcessInfo_t& process) {
      return std::ranges::count(facts_.job_pids, process.pid) == 0;
    });
    return static_cast<int>(std::min(strangers, std::ssize(processes) - facts_.ranks_on_it));
  }

  GpuState ReadState() const {
    const std::string own_width =
        ReadSystemFile(facts_.root / "sys/bus/pci/devices" / facts_.pci_address / "max_link_width");
    GpuState state{
        .best_link = {Number("nvmlDeviceGetMaxPcieLinkGeneration"),
                      Number("nvmlDeviceGetMaxPcieLinkWidth")},
        .power_limit_w = Number("nvmlDeviceGetEnforcedPowerLimit") / 1000,
        .default_power_limit_w = Number("nvmlDeviceGetPowerManagementDefaultLimit") / 1000};
    // A virtual machine may show no width, or one that no link has.
    const unsigned width = ParseNumber<unsigned>(own_width).value_or(0);
    state.own_link = {
        std::max(Number("nvmlDeviceGetGpuMaxPcieLinkGeneration"), state.best_link.generation),
        std::max(width <= 16 ? width : 0, state.best_link.width)};
    for (unsigned link = 0; link < nvml_->Field(gpu_, kC2cLinkCount).value_or(0); ++link) {
      if (nvml_->Field(gpu_, kC2cLinkStatus, link) != 1U) continue;
      state.c2c_rate +=
          static_cast<double>(nvml_->Field(gpu_, kC2cLinkSpeed, link).value_or(0)) / 1e3;
    }
    for (unsigned link = 0; link < NVML_NVLINK_MAX_LINKS; ++link) ReadNvLink(link, state);
    ReadErrors(state);
    return state;
  }

  void ReadNvLink(unsigned link, GpuState& state) const {
    const auto enabled = nvml_->Get<nvmlEnableState_t>("nvmlDeviceGetNvLinkState", gpu_, link);
    state.nvlinks += enabled ? 1 : 0;
    if (enabled != NVML_FEATURE_ENABLED) return;
    ++state.active_nvlinks;
    auto megabytes = nvml_->Field(gpu_, kNvLinkSpeed, link);
    if (!megabytes) megabytes = nvml_->Field(gpu_, NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON);
    state.nvlink_rate += static_cast<double>(megabytes.value_or(0)) / 1e3;

    const auto errors_of = [&](nvmlNvLinkErrorCounter_t counter) {
      return Count("nvmlDeviceGetNvLinkErrorCounter", link, counter);
    };
    // From Blackwell on, a link has only the last of these.
    for (const auto& count :
         {errors_of(NVML_NVLINK_ERROR_DL_REPLAY), errors_of(NVML_NVLINK_ERROR_DL_RECOVERY),
          errors_of(NVML_NVLINK_ERROR_DL_CRC_FLIT), errors_of(NVML_NVLINK_ERROR_DL_CRC_DATA),
          nvml_->Field(gpu_, kNvLinkRecoveries, link)}) {
      if (count) state.errors[kNvLinkError] = state.errors[kNvLinkError].value_or(0) + *count;
    }
  }

  void ReadErrors(GpuState& state) const {
    state.errors[kCorrectedEcc] =
        Count("nvmlDeviceGetTotalEccErrors", NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_VOLATILE_ECC);
    state.errors[kUncorrectedEcc] =
        Count("nvmlDeviceGetTotalEccErrors", NVML_MEMORY_ERROR_TYPE_UNCORRECTED, NVML_VOLATILE_ECC);
    state.errors[kPcieReplay] = nvml_->Get<unsigned>("nvmlDeviceGetPcieReplayCounter", gpu_);
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    if (!nvml_->Call("nvmlDeviceGetRemappedRows", gpu_, &corrected, &uncorrected, &pending,
                     &failed)) {
      return;
    }
    state.errors[kRemappedRow] = corrected + uncorrected;
    state.remapping_pending = pending != 0;
    state.remapping_failed = failed != 0;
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
    if (state.nvlinks > 0) context["gpu_active_nvlinks"] = std::to_string(state.active_nvlinks);
    if (nvml_->Field(gpu_, NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT) > 0U) {
      context[kNvSwitchKey] = "true";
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
    const double pcie = PcieRate(state.best_link.generation, state.best_link.width);
    RecordLineRate(LineRate::kHostLink, state.c2c_rate > 0 ? state.c2c_rate : pcie, context);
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
};

}  // namespace

std::unique_ptr<GpuMonitor> OpenGpuMonitor(const MonitoredGpu& gpu) {
  auto nvml = std::make_unique<Nvml>();
  const auto handle =
      nvml->Get<nvmlDevice_t>("nvmlDeviceGetHandleByPciBusId_v2", gpu.pci_address.c_str());
  return handle ? std::make_unique<NvmlMonitor>(std::move(nvml), *handle, gpu) : nullptr;
}

}  // namespace rankbench
