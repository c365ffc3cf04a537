#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace rankbench {

struct SgdSettings {
  double learning_rate = 0.001;
  double momentum = 0.9;
  double weight_decay = 0;
  bool fused = false;
};

// Makes the calls of Python's torch.optim.SGD with foreach=True, or with fused=True. LibTorch's own
// SGD launches kernels tensor by tensor, which no Python user on a GPU pays for.
class Sgd {
 public:
  Sgd(std::vector<at::Tensor> parameters, const SgdSettings& settings);

  // Drops the gradients, as zero_grad() does in Python.
  void ZeroGradients();

  // Every parameter must have a gradient.
  void Step();

 private:
  std::vector<at::Tensor> parameters_;
  std::vector<at::Tensor> velocities_;
  SgdSettings settings_;
};

}  // namespace rankbench
