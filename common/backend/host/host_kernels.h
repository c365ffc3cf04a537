#pragma once

#include "rankbench/common/backend/kernels.h"

namespace rankbench {

// Plain loops on one thread, for a HostStream. They keep no state, so all devices share them.
Kernels& HostKernels();

}  // namespace rankbench
