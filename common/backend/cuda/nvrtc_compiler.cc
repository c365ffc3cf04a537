#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <filesystem>
#include <memory>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/kernel_compiler.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

void CheckNvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) ThrowCallFailed("NVRTC", nvrtcGetErrorString(status));
}

// NVRTC opens a second library by its bare name, which our own search path does not serve. A copy
// that is loaded already does. If there is none beside NVRTC, its log says what is missing.
void LoadBuiltins(const std::string& version) {
  Dl_info nvrtc{};
  if (dladdr(dlsym(RTLD_DEFAULT, "nvrtcVersion"), &nvrtc) == 0) return;
  const auto folder = std::filesystem::path(nvrtc.dli_fname).parent_path();
  dlopen((folder / ("libnvrtc-builtins.so." + version)).c_str(), RTLD_NOW);
}

// The log or the machine code.
std::string OutputOf(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                     nvrtcResult (*get)(nvrtcProgram, char*)) {
  std::size_t bytes = 0;
  CheckNvrtc(get_size(program, &bytes));
  std::string output(bytes, '\0');
  CheckNvrtc(get(program, output.data()));
  return output;
}

}  // namespace

std::string CompileKernels(const std::string& source, int architecture) {
  int major = 0;
  int minor = 0;
  CheckNvrtc(nvrtcVersion(&major, &minor));
  const std::string version = fmt::format("{}.{}", major, minor);
  LoadBuiltins(version);

  nvrtcProgram program = nullptr;
  CheckNvrtc(nvrtcCreateProgram(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  const char* option = target.c_str();
  if (nvrtcCompileProgram(program, 1, &option) != NVRTC_SUCCESS) {
    const std::string log = OutputOf(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    throw Skip(fmt::format("NVRTC {} cannot compile for sm_{}: {}", version, architecture,
                           Trim(log.substr(0, log.find('\n')))));
  }
  return OutputOf(program, nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

}  // namespace rankbench
