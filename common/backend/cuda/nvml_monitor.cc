#include <dlfcn.h>
#include <fmt/format.h>
#include <nvml.h>

#include <array>
#include <optional>

#include "rankbench/common/backend/device.h"
#include "rankbench/common/backend/gpu_monitor.h"
#include "rankbench/common/base/text.h"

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

 private:
  Lease library_;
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

class NvmlMonitor final : public GpuMonitor {
 public:
  NvmlMonitor(std::unique_ptr<Nvml> nvml, nvmlDevice_t gpu)
      : nvml_(std::move(nvml)),
        gpu_(gpu),
        health_({Number("nvmlDeviceGetMaxPcieLinkGeneration"),
                 Number("nvmlDeviceGetMaxPcieLinkWidth")}) {}

  Context DescribeSettings() const override {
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
    add_number("gpu_power_limit_w", Number("nvmlDeviceGetEnforcedPowerLimit") / 1000);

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

  void Sample() override {
    // Drivers from 535 on have both names.
    auto reasons = nvml_->Get<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons", gpu_);
    if (!reasons) {
      reasons = nvml_->Get<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", gpu_);
    }
    health_.Note(
        {Number("nvmlDeviceGetCurrPcieLinkGeneration"), Number("nvmlDeviceGetCurrPcieLinkWidth")},
        reasons.value_or(0));
  }

  const GpuHealth& health() const override { return health_; }

 private:
  // 0 where unknown.
  template <typename... Arguments>
  unsigned Number(const char* function, Arguments... arguments) const {
    return nvml_->Get<unsigned>(function, gpu_, arguments...).value_or(0);
  }

  std::unique_ptr<Nvml> nvml_;
  nvmlDevice_t gpu_;
  GpuHealth health_;
};

}  // namespace

std::unique_ptr<GpuMonitor> OpenGpuMonitor(const std::string& pci_address) {
  auto nvml = std::make_unique<Nvml>();
  const auto gpu = nvml->Get<nvmlDevice_t>("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str());
  return gpu ? std::make_unique<NvmlMonitor>(std::move(nvml), *gpu) : nullptr;
}

}  // namespace rankbench
