// The Device of the CUDA backend, and the parts that it is made of. All of these work on the
// calling thread's current GPU, whose number `index` must be.

#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "rankbench/common/backend/device.h"
#include "rankbench/common/backend/gpu_program.h"
#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/backend/matrix_products.h"
#include "rankbench/common/mpi/pulse.h"

namespace rankbench {

std::unique_ptr<Device> NewCudaDevice(int index, std::size_t host_budget_bytes, Pulse& pulse);

std::unique_ptr<Stream> NewCudaStream(Pulse& pulse);

// Both compile for the GPU, and throw Skip where they cannot.
std::unique_ptr<GpuProgram> LoadCudaProgram(int index, const std::string& source);
std::unique_ptr<Kernels> LoadCudaKernels(int index);

// Device::PlanProduct of `device`.
Multiply PlanCublasProduct(Device& device, const ProductShape& shape, Stream& stream);

// Such as "13.1.0". Empty where the build or the machine has no cuBLAS.
std::string CublasVersion();

}  // namespace rankbench
