// Optimizers that make the calls of Python's torch.optim with foreach=True, or with fused=True.
// LibTorch's own launch kernels tensor by tensor, which no Python user on a GPU pays for.

#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace rankbench {

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Drops the gradients, as zero_grad() does in Python.
  void ZeroGradients();

  // Every parameter must have a gradient.
  void Step();

 protected:
  explicit Optimizer(std::vector<at::Tensor> parameters) : parameters_(std::move(parameters)) {}

  std::vector<at::Tensor> ZerosLikeParameters() const;

 private:
  virtual void Update(at::TensorList parameters, std::vector<at::Tensor> gradients) = 0;

  std::vector<at::Tensor> parameters_;
};

struct SgdSettings {
  double learning_rate = 0.001;
  double momentum = 0.9;
  double weight_decay = 0;
  bool fused = false;
};

class Sgd final : public Optimizer {
 public:
  Sgd(std::vector<at::Tensor> parameters, const SgdSettings& settings)
      : Optimizer(std::move(parameters)), settings_(settings) {}

 private:
  void Update(at::TensorList parameters, std::vector<at::Tensor> gradients) override;

  SgdSettings settings_;
  std::vector<at::Tensor> velocities_ = ZerosLikeParameters();
};

// The defaults are Python's.
struct AdamWSettings {
  double learning_rate = 0.001;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0.01;
  bool fused = false;  // Only then can a step be captured in a graph.
};

class AdamW final : public Optimizer {
 public:
  AdamW(const std::vector<at::Tensor>& parameters, const AdamWSettings& settings);

 private:
  void Update(at::TensorList parameters, std::vector<at::Tensor> gradients) override;

  AdamWSettings settings_;
  std::vector<at::Tensor> means_ = ZerosLikeParameters();
  std::vector<at::Tensor> mean_squares_ = ZerosLikeParameters();

  // A count for each parameter, as in Python: if fused on the device, and otherwise on the CPU.
  std::vector<at::Tensor> steps_;
};

}  // namespace rankbench
