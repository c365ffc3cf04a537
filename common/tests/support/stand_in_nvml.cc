// nvml.h holds these functions to their real signatures. Those that are absent here are as a driver
// that lacks them.

#include "stand_in_nvml.h"

#include <nvml.h>

#include <cstring>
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
      return Give(value, gpu.nvswitch ? gpu.active_nvlinks : 0, gpu.nvlinks > 0);
    case NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON:
      return Give(value, gpu.nvlink_megabytes);
    case 165:  // The state of an NVLink.
      return Give(value, 2, gpu.nvlinks_sleep);
    case 230:
      return Give(value, gpu.recovery_action);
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
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* out) { return Give(out, gpu.host_gpus); }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  if (index == gpu.lost_gpu) return NVML_ERROR_GPU_IS_LOST;
  return index == gpu.forbidden_gpu ? NVML_ERROR_NO_PERMISSION : Give(device, nullptr);
}
nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.host_gpus - 1);
}
nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t, char* out, unsigned length) {
  if (length <= gpu.vbios.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::memcpy(out, gpu.vbios.c_str(), gpu.vbios.size() + 1);
  return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t, unsigned* current, unsigned* pending) {
  *pending = 0;
  return Give(current, gpu.mig);
}
#ifdef nvmlGpuFabricInfo_v2
nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t, nvmlGpuFabricInfoV_t* out) {
  if (out->version != nvmlGpuFabricInfo_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  out->status = static_cast<nvmlReturn_t>(gpu.fabric_status);
  out->healthMask = gpu.fabric_health;
  return Give(&out->state, gpu.fabric_state);
}
#endif
nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  return Give(set, reinterpret_cast<nvmlEventSet_t>(&stand_in_gpu));
}
nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t, unsigned long long types, nvmlEventSet_t) {
  return types == nvmlEventTypeXidCriticalError ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}
nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t, nvmlEventData_t* event, unsigned) {
  if (gpu.xids.empty()) return NVML_ERROR_TIMEOUT;
  event->eventType = nvmlEventTypeXidCriticalError;
  event->eventData = gpu.xids.back();
  stand_in_gpu.xids.pop_back();
  return NVML_SUCCESS;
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
  return Give(out, gpu.own_generation);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.slot_width);
}
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t, unsigned long long* out) {
  return Give(out, gpu.throttle_reasons);
}
nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t, nvmlClockType_t type, unsigned* out) {
  return Give(out, type == NVML_CLOCK_MEM ? gpu.max_memory_clock_mhz : gpu.max_clock_mhz);
}
nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t, nvmlClockType_t, unsigned* out) {
  return Give(out, gpu.clock_mhz);
}
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t, nvmlMemory_t* out) {
  return Give(out, nvmlMemory_t{.total = 80ULL << 30, .free = 70ULL << 30, .used = 10ULL << 30});
}
nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t, unsigned* out) { return Give(out, 650'000); }
nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.power_limit_w.value_or(gpu.default_power_limit_w) * 1000);
}
nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t, unsigned* out) {
  return Give(out, gpu.default_power_limit_w * 1000);
}
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t, unsigned* count,
                                                     nvmlProcessInfo_t* processes) {
  if (*count < gpu.bytes_by_pid.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
  for (const auto& [pid, bytes] : gpu.bytes_by_pid) {
    *processes++ = {.pid = pid, .usedGpuMemory = bytes};
  }
  return Give(count, gpu.bytes_by_pid.size());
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
  const bool is_crc = counter == NVML_NVLINK_ERROR_DL_CRC_FLIT;
  const auto count = is_crc ? gpu.crc_errors_on_nvlink_3 : gpu.replays_on_nvlink_3;
  return Give(out, link == 3 ? count : 0, is_crc || counter == NVML_NVLINK_ERROR_DL_REPLAY);
}
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t, int count, nvmlFieldValue_t* fields) {
  for (nvmlFieldValue_t& field : std::span(fields, count)) field.nvmlReturn = ReadField(field);
  return NVML_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming)
