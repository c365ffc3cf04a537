#pragma once

#include <string_view>

#include "rankbench/benchmarks/training/data/image.h"

namespace rankbench {

// Drops alpha and ignores gamma, as Pillow does. Throws InputError with the cause.
void DecodePng(std::string_view file, Image& image);

}  // namespace rankbench
