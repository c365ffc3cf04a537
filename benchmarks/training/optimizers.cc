#include "rankbench/benchmarks/training/optimizers.h"

#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_fused_optimizers.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

namespace rankbench {

Sgd::Sgd(std::vector<at::Tensor> parameters, const SgdSettings& settings)
    : parameters_(std::move(parameters)), settings_(settings) {
  for (const at::Tensor& parameter : parameters_) velocities_.push_back(at::zeros_like(parameter));
}

void Sgd::ZeroGradients() {
  for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
}

void Sgd::Step() {
  const c10::NoGradGuard no_grad;
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_) gradients.push_back(parameter.grad());

  if (settings_.fused) {
    at::_fused_sgd_(parameters_, gradients, velocities_, settings_.weight_decay, settings_.momentum,
                    settings_.learning_rate, /*dampening=*/0, /*nesterov=*/false,
                    /*maximize=*/false, /*is_first_step=*/false);
    return;
  }
  if (settings_.weight_decay != 0) {
    gradients = at::_foreach_add(gradients, parameters_, settings_.weight_decay);
  }
  at::_foreach_mul_(velocities_, settings_.momentum);
  at::_foreach_add_(velocities_, gradients);
  at::_foreach_add_(parameters_, velocities_, -settings_.learning_rate);
}

}  // namespace rankbench
