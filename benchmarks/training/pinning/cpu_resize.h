#pragma once

#include "rankbench/benchmarks/training/data/cpu_decoder.h"

namespace rankbench {

// ATen's antialiased bilinear resize of bytes, which follows Pillow's.
Resizer AtenResizer();

}  // namespace rankbench
