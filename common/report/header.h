#pragma once

#include <string>

#include "rankbench/common/result/row.h"

namespace rankbench {

// The few lines that open a launch's output: backend, ranks, GPUs, driver and libraries.
std::string RenderHeader(const Context& context);

// The line of the header that is known only once NCCL has connected. Empty until then.
std::string RenderNcclChoices(const Context& context);

// What a table was measured on, so that an excerpt cannot mislead: "host memory, no GPU", the
// GPU's name, or that ranks shared it. Empty for a file that rankbench did not write.
std::string DescribeHardware(const Context& context);

}  // namespace rankbench
