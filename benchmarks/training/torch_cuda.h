#pragma once

#include <c10/core/Device.h>

#include "rankbench/common/backend/device.h"
#include "rankbench/common/result/row.h"

// The half of runtime.h that needs a CUDA build of LibTorch. With any other, CMake chooses
// torch_cuda_absent.cc, where Open throws Skip.
namespace rankbench::torch_cuda {

c10::Device Open(int index);

Context Describe();

Lease UseStream(c10::Device device, Stream& stream);

// Waits for the device, then frees the device memory and pinned memory that no tensor uses.
// A device that has failed is left alone, and the next call on it reports the failure.
void ReleaseCachedMemory();

}  // namespace rankbench::torch_cuda
