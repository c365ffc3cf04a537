#pragma once

#include <ATen/core/Tensor.h>

#include "rankbench/benchmarks/training/data/pipeline.h"
#include "rankbench/benchmarks/training/data/slot.h"
#include "rankbench/benchmarks/training/models/model.h"

namespace rankbench {

// Gives the same normalized examples in every mode. They may be views of the batch's memory.
class TensorMaker {
 public:
  TensorMaker(const Pipeline& pipeline, c10::Device device);

  // Queues the conversion of a batch of bytes, which overwrites the last one's. The batch must not
  // be empty.
  Examples operator()(const Batch& batch) const;

 private:
  Pipeline pipeline_;
  c10::Device device_;
  at::Tensor converted_;
  at::Tensor scale_;
  at::Tensor shift_;
};

// Borrows `memory`.
at::Tensor ViewOf(Bytes memory, at::IntArrayRef shape, at::ScalarType type, c10::Device device);

}  // namespace rankbench
