#include "rankbench/common/backend/cuda/nvml_state.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>

#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/pci.h"
#include "rankbench/common/machine/system_files.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

// Those of NVML_FI_DEV_* that the headers of older toolkits lack. Their numbers never change.
enum NvmlField : unsigned {
  kNvLinkSpeed = 164,
  kNvLinkState = 165,
  kC2cLinkCount = 170,
  kC2cLinkStatus = 171,
  kC2cLinkSpeed = 172,
  kNvLinkRecoveries = 215,
  kRecoveryAction = 230,
};

constexpr unsigned kNvLinkSleeps = 2;  // A value of kNvLinkState. Traffic wakes such a link.

// nvmlGpuFabricInfo_v2_t, which those headers lack too.
struct FabricInfo {
  unsigned version = sizeof(FabricInfo) | (2U << 24U);
  std::array<unsigned char, NVML_GPU_FABRIC_UUID_LEN> cluster{};
  nvmlReturn_t status = NVML_SUCCESS;  // Only once its state is "completed".
  unsigned clique = 0;
  unsigned char state = NVML_GPU_FABRIC_STATE_NOT_SUPPORTED;
  unsigned health = 0;
};

std::string FaultOf(const FabricInfo& fabric) {
  if (fabric.state != NVML_GPU_FABRIC_STATE_COMPLETED) {
    return "has not come up: see whether Fabric Manager runs";
  }
  if (fabric.status != NVML_SUCCESS) {
    return "has refused it, with NVML error " + std::to_string(fabric.status);
  }
  // In a field of two bits, 1 is "true". In the last one, 1 is "correct".
  if ((fabric.health & 0x3U) == 1) return "has degraded bandwidth";
  if ((fabric.health >> 4U & 0x3U) == 1) return "has an unhealthy route";
  return (fabric.health >> 8U & 0xfU) > 1 ? "is configured wrongly" : "";
}

void ReadFabric(const Nvml& nvml, nvmlDevice_t gpu, GpuState& state) {
  const auto fabric = nvml.Get<FabricInfo>("nvmlDeviceGetGpuFabricInfoV", gpu);
  if (!fabric || fabric->state == NVML_GPU_FABRIC_STATE_NOT_SUPPORTED) return;
  if (fabric->status == NVML_ERROR_NOT_SUPPORTED) return;
  state.nvswitch = true;
  state.fabric_fault = FaultOf(*fabric);
}

// A GPU that this process may not use gives another error, and is not counted.
void CountHostGpus(const Nvml& nvml, GpuState& state) {
  const unsigned listed = nvml.Get<unsigned>("nvmlDeviceGetCount_v2").value_or(0);
  for (unsigned index = 0; index < listed; ++index) {
    nvmlDevice_t gpu = nullptr;
    const nvmlReturn_t status = nvml.StatusOf("nvmlDeviceGetHandleByIndex_v2", index, &gpu);
    if (status == NVML_SUCCESS) ++state.host_gpus;
    if (status == NVML_ERROR_GPU_IS_LOST || status == NVML_ERROR_UNKNOWN) {
      state.lost_gpus.push_back(static_cast<int>(index));
    }
  }
}

void ReadHostLink(const Nvml& nvml, nvmlDevice_t gpu, const std::filesystem::path& device,
                  GpuState& state) {
  const auto number = [&](const char* name) { return nvml.Get<unsigned>(name, gpu).value_or(0); };
  const PcieLink best = {number("nvmlDeviceGetMaxPcieLinkGeneration"),
                         number("nvmlDeviceGetMaxPcieLinkWidth")};
  state.best_link = best;
  // A virtual machine may show no width, or one that no link has.
  const auto width = ParseNumber<unsigned>(ReadSystemFile(device / "max_link_width")).value_or(0);
  state.own_link = {std::max(number("nvmlDeviceGetGpuMaxPcieLinkGeneration"), best.generation),
                    std::max(width <= 16 ? width : 0, best.width)};

  // Its bridges may be made up as well, with one lane of generation 1. Believing those would pass
  // any rate. A bridge counts at its best, so that one which has trained down is no excuse.
  for (const std::filesystem::path& bridge : BridgesAbove(device)) {
    const double rate = BestLinkRate(bridge);
    if (4 * rate < PcieRate(best.generation, best.width)) continue;
    if (state.bridge_rate == 0 || rate < state.bridge_rate) state.bridge_rate = rate;
  }
  for (unsigned link = 0; link < nvml.Field(gpu, kC2cLinkCount).value_or(0); ++link) {
    if (nvml.Field(gpu, kC2cLinkStatus, link) != 1U) continue;
    state.c2c_rate += static_cast<double>(nvml.Field(gpu, kC2cLinkSpeed, link).value_or(0)) / 1e3;
  }
}

void ReadNvLink(const Nvml& nvml, nvmlDevice_t gpu, unsigned link, GpuState& state) {
  const auto enabled = nvml.Get<nvmlEnableState_t>("nvmlDeviceGetNvLinkState", gpu, link);
  if (!enabled) return;
  ++state.nvlinks;
  if (enabled != NVML_FEATURE_ENABLED && nvml.Field(gpu, kNvLinkState, link) != kNvLinkSleeps) {
    return;
  }
  ++state.active_nvlinks;
  auto megabytes = nvml.Field(gpu, kNvLinkSpeed, link);
  if (!megabytes) megabytes = nvml.Field(gpu, NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON);
  state.nvlink_rate += static_cast<double>(megabytes.value_or(0)) / 1e3;

  const auto add = [&](GpuError error, std::optional<std::uint64_t> count) {
    if (count) state.errors.at(error) = state.errors.at(error).value_or(0) + *count;
  };
  const auto count_of = [&](nvmlNvLinkErrorCounter_t counter) {
    return nvml.Get<unsigned long long>("nvmlDeviceGetNvLinkErrorCounter", gpu, link, counter);
  };
  add(kNvLinkCrc, count_of(NVML_NVLINK_ERROR_DL_CRC_FLIT));
  add(kNvLinkCrc, count_of(NVML_NVLINK_ERROR_DL_CRC_DATA));
  add(kNvLinkRetry, count_of(NVML_NVLINK_ERROR_DL_REPLAY));
  add(kNvLinkRetry, count_of(NVML_NVLINK_ERROR_DL_RECOVERY));
  add(kNvLinkRetry, nvml.Field(gpu, kNvLinkRecoveries, link));  // The only one from Blackwell on.
}

void ReadErrors(const Nvml& nvml, nvmlDevice_t gpu, GpuState& state) {
  const auto ecc_errors = [&](nvmlMemoryErrorType_t type) {
    return nvml.Get<unsigned long long>("nvmlDeviceGetTotalEccErrors", gpu, type,
                                        NVML_VOLATILE_ECC);
  };
  state.errors[kCorrectedEcc] = ecc_errors(NVML_MEMORY_ERROR_TYPE_CORRECTED);
  state.errors[kUncorrectedEcc] = ecc_errors(NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
  state.errors[kPcieReplay] = nvml.Get<unsigned>("nvmlDeviceGetPcieReplayCounter", gpu);
  state.recovery_action = static_cast<unsigned>(nvml.Field(gpu, kRecoveryAction).value_or(0));

  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (!nvml.Call("nvmlDeviceGetRemappedRows", gpu, &corrected, &uncorrected, &pending, &failed)) {
    return;
  }
  state.errors[kRemappedRow] = corrected + uncorrected;
  state.remapping_pending = pending != 0;
  state.remapping_failed = failed != 0;
}

}  // namespace

GpuState ReadGpuState(const Nvml& nvml, nvmlDevice_t gpu, const MonitoredGpu& facts) {
  const auto watts = [&](const char* name) {
    return nvml.Get<unsigned>(name, gpu).value_or(0) / 1000;
  };
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  GpuState state{.seconds = std::chrono::duration<double>(now).count(),
                 .nvswitch = nvml.Field(gpu, NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT) > 0U ||
                             HasNvSwitch(facts.root),
                 .power_limit_w = watts("nvmlDeviceGetEnforcedPowerLimit"),
                 .default_power_limit_w = watts("nvmlDeviceGetPowerManagementDefaultLimit")};
  unsigned mig = NVML_DEVICE_MIG_DISABLE;  // The last result is the mode after the next reset.
  state.mig =
      nvml.Get<unsigned>("nvmlDeviceGetMigMode", gpu, &mig) && mig == NVML_DEVICE_MIG_ENABLE;
  CountHostGpus(nvml, state);
  ReadHostLink(nvml, gpu, PciDeviceAt(facts.pci_address, facts.root), state);
  for (unsigned link = 0; link < NVML_NVLINK_MAX_LINKS; ++link) ReadNvLink(nvml, gpu, link, state);
  ReadFabric(nvml, gpu, state);
  ReadErrors(nvml, gpu, state);
  return state;
}

}  // namespace rankbench
