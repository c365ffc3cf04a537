#pragma once

#include <c10/core/Device.h>

#include <functional>

#include "rankbench/fixtures/suite.h"

namespace rankbench {

// Throws Skip on a GPU if this LibTorch was built without CUDA.
c10::Device TorchDevice(const Backend& backend);

// Adds LibTorch's version and its default settings to the result's context.
void DescribeTorch(Suite& suite);

// Every rank must call it. The cores that this rank may run on, divided among the ranks that may
// run on them too. It is at least 1, and does not change with the ranks that a row uses.
int CoresPerRank(const World& world);

// When it is destroyed, the memory that LibTorch has cached is free again for other benchmarks. So
// it belongs before the members that hold tensors.
[[nodiscard]] Lease HoldTorchCache(Backend& backend);

// Runs the part of a repetition that uses LibTorch, with at most `threads` threads inside an
// operator and the device's main stream as LibTorch's current one. Throws OutOfMemory where
// LibTorch runs out.
void RunWithTorch(Backend& backend, int threads, const std::function<void()>& body);

// Until the result is destroyed, LibTorch queues the calling thread's work on `stream`, which must
// outlive the tensors made meanwhile. On the host backend LibTorch always works on the calling
// thread, and this does nothing.
[[nodiscard]] Lease UseStream(const Backend& backend, Stream& stream);

}  // namespace rankbench
