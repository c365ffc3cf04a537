#include "rankbench/common/backend/cuda/kernel_compiler.h"
#include "rankbench/common/base/error.h"

namespace rankbench {

std::string CompileKernels(const std::string& /*source*/, int /*architecture*/) {
  throw Skip("this rankbench was built without NVRTC");
}

}  // namespace rankbench
