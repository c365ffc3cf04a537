// NVRTC needs no GPU.

#include "rankbench/common/backend/cuda/kernel_compiler.h"

#include <gmock/gmock.h>

#include "rankbench/common/backend/cuda/kernel_source.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

using testing::HasSubstr;

TEST(KernelCompiler, GivesMachineCodeForOldAndNewGpus) {
  for (const int architecture : {75, 90}) {
    const std::string code = CompileKernels(kKernelSource, architecture);
    EXPECT_EQ(code.substr(1, 3), "ELF");
    EXPECT_THAT(code, HasSubstr(".text.Triad"));
  }
}

TEST(KernelCompiler, NamesAnArchitectureThatItDoesNotKnow) {
  EXPECT_THAT([] { CompileKernels(kKernelSource, 11); },
              testing::ThrowsMessage<Skip>(HasSubstr("cannot compile for sm_11: nvrtc: error")));
}

}  // namespace
}  // namespace rankbench
