#pragma once

#include <memory>

#include "rankbench/benchmarks/training/data/decoder.h"
#include "rankbench/benchmarks/training/data/pipeline.h"
#include "rankbench/common/backend/backend.h"

namespace rankbench {

// Decodes and resizes on the backend's GPU, into its memory. What nvJPEG does not take goes through
// the CPU. Throws Skip where CMake chose nvjpeg_decoder_absent.cc.
std::unique_ptr<Decoder> MakeNvjpegDecoder(Backend& backend, const DataSet& data,
                                           const Pipeline& pipeline);

}  // namespace rankbench
