// NVML, and what it says of a GPU at the start and at the end of a run.

#pragma once

#include <dlfcn.h>
#include <nvml.h>

#include <cstdint>
#include <optional>

#include "rankbench/common/backend/device.h"
#include "rankbench/common/backend/gpu_monitor.h"

namespace rankbench {

// NVML comes with the driver, so it is loaded at run time: the program must start without one.
class Nvml {
 public:
  Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW), dlclose) {
    if (library_ && !Call("nvmlInit_v2")) library_.reset();
  }
  ~Nvml() { Call("nvmlShutdown"); }
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;

  template <typename... Arguments>
  nvmlReturn_t StatusOf(const char* name, Arguments... arguments) const {
    void* const function = library_ ? dlsym(library_.get(), name) : nullptr;
    if (function == nullptr) return NVML_ERROR_FUNCTION_NOT_FOUND;
    return reinterpret_cast<nvmlReturn_t (*)(Arguments...)>(function)(arguments...);
  }

  // False where the driver lacks the function or the GPU the feature.
  template <typename... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    return StatusOf(name, arguments...) == NVML_SUCCESS;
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

GpuState ReadGpuState(const Nvml& nvml, nvmlDevice_t gpu, const MonitoredGpu& facts);

}  // namespace rankbench
