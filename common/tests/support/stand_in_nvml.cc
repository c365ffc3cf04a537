// nvml.h holds these functions to their real signatures. Those that are absent here are as a driver
// that lacks them.

#include "stand_in_nvml.h"

#include <nvml.h>

#include <span>

rankbench::StandInGpu stand_in_gpu;

namespace {

const rankbench::StandInGpu& gpu = stand_in_gpu;

template <typename Result, typename Value>
nvmlReturn_t Give(Result* result, Value value, bool supported = true) {
  if (supported) *result = static_cast<Result>(value);
  return supported ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t ReadField(nvmlFieldValue_t& field) {
  field.valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
  field.value.ullVal = ~0ULL;  // Only the named member of the union holds the value.
  unsigned* const value = &field.value.uiVal;
  switch (field.fieldId) {
    case NVML_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT:
      return Give(value, gpu.active_nvlinks);
    case NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON:
      return Give(value, 26'562);
    case 170:  // The count of C2C links, and the status and speed of one.
      return Give(value, gpu.c2c_links, gpu.c2c_links > 0);
    case 171:
      return Give(value, 1);
    case 172:
      return Give(value, 44'712);
    default:
      return NVML_ERROR_NOT_SUPPORTED;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

nvmlReturn_t nvmlInit_v2() { return NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char*, nvmlDevice_t* device) {
  return Give(device, nullptr);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.generation);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.width);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.slot_generation);
}
nvmlReturn_t nvmlDeviceGetGpuMaxPcieLinkGeneration(nvmlDevice_t, unsigned* out) {
  return Give(out, 5);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.slot_width);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t, unsigned long long* out) {
  return Give(out, gpu.throttle_reasons);
}
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t, nvmlClockType_t type, unsigned* out) {
  return Give(out, type == NVML_CLOCK_MEM ? 2619 : 1980);
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t, nvmlClockType_t, unsigned* out) {
  return Give(out, gpu.clock_mhz);
}
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t, nvmlMemory_t* out) {
  return Give(out, nvmlMemory_t{.total = 80ULL << 30, .free = 70ULL << 30, .used = 10ULL << 30});
}
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t, unsigned* out) { return Give(out, 650'000); }
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.power_limit_w * 1000);
}
nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t, unsigned* out) {
  return Give(out, 700'000);
}
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t, unsigned* count,
                                                     nvmlProcessInfo_t* processes) {
  if (*count < gpu.pids.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
  for (const unsigned pid : gpu.pids) (processes++)->pid = pid;
  return Give(count, gpu.pids.size());
}
nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t, unsigned long long* out) {
  return Give(out, gpu.ecc_errors.at(type));
}
nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
  *corrected = gpu.remapped_rows;
  *uncorrected = 0;
  *pending = gpu.remapping_pending;
  return Give(failed, gpu.remapping_failed);
}
nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.pcie_replays);
}
nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t, unsigned link, nvmlEnableState_t* out) {
  return Give(out, link < gpu.active_nvlinks, link < gpu.nvlinks);
}
nvmlReturn_t nvmlDeviceGetNvLinkErrorCounter(nvmlDevice_t, unsigned link,
                                             nvmlNvLinkErrorCounter_t counter,
                                             unsigned long long* out) {
  return Give(out, link == 3 ? gpu.replays_on_nvlink_3 : 0, counter == NVML_NVLINK_ERROR_DL_REPLAY);
}
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t, int count, nvmlFieldValue_t* fields) {
  for (nvmlFieldValue_t& field : std::span(fields, count)) field.nvmlReturn = ReadField(field);
  return NVML_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming)
