#pragma once

#include "rankbench/common/report/document.h"
#include "rankbench/common/result/row.h"

namespace rankbench {

// The few lines that open a launch's output: backend, ranks, GPUs, driver and libraries.
Facts HeaderOf(const Context& context);

// The line of the header that is known only once NCCL has connected. Empty until then.
Facts NcclChoicesOf(const Context& context);

}  // namespace rankbench
