#pragma once

#include <functional>
#include <memory>

#include "rankbench/benchmarks/training/data/loader.h"
#include "rankbench/benchmarks/training/pinning/sweep.h"
#include "rankbench/benchmarks/training/pinning/tensors.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// A row's loader and model, which are kept between repetitions. It is used inside RunWithTorch.
class Loading {
 public:
  // Throws Skip where the row does not fit.
  Loading(const Fixture& fixture, const LoadingWork& work);

  // Starts the pipeline, and returns the timing of its steps.
  Timing Start();

  // Compares the last batch with its files, and returns its pixel error. Throws WrongData.
  double Check() const;

  Loader& loader() { return loader_; }
  const Decoder& decoder() const { return *decoder_; }
  std::int64_t parameters() const { return parameters_; }  // Zero without a model.

 private:
  void Step();

  LoadingWork work_;
  const DataSet& data_;
  bool on_gpu_;
  Sampler epochs_;
  Lease cache_;
  std::unique_ptr<Decoder> decoder_;
  Loader loader_;
  TensorMaker make_tensors_;
  std::function<void(const Examples&)> train_;
  std::int64_t parameters_ = 0;
  const Batch* batch_ = nullptr;
  Examples tensors_;
};

}  // namespace rankbench
