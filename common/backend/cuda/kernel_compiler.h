#pragma once

#include <string>

namespace rankbench {

// The machine code of CUDA C++ for an architecture such as 90, which is sm_90. It needs no
// GPU. Throws Skip where the build has no NVRTC, or one that does not know the architecture.
std::string CompileKernels(const std::string& source, int architecture);

}  // namespace rankbench
