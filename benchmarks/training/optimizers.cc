#include "rankbench/benchmarks/training/optimizers.h"

#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/_foreach_addcdiv.h>
#include <ATen/ops/_foreach_addcmul.h>
#include <ATen/ops/_foreach_div.h>
#include <ATen/ops/_foreach_lerp.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_sqrt.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

#include <cmath>

namespace rankbench {

void Optimizer::ZeroGradients() {
  for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
}

void Optimizer::Step() {
  const c10::NoGradGuard no_grad;
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_) gradients.push_back(parameter.grad());
  Update(parameters_, std::move(gradients));
}

std::vector<at::Tensor> Optimizer::ZerosLikeParameters() const {
  std::vector<at::Tensor> zeros;
  zeros.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_) zeros.push_back(at::zeros_like(parameter));
  return zeros;
}

void Sgd::Update(at::TensorList parameters, std::vector<at::Tensor> gradients) {
  if (settings_.fused) {
    at::_fused_sgd_(parameters, gradients, velocities_, settings_.weight_decay, settings_.momentum,
                    settings_.learning_rate, /*dampening=*/0, /*nesterov=*/false,
                    /*maximize=*/false, /*is_first_step=*/false);
    return;
  }
  if (settings_.weight_decay != 0) {
    gradients = at::_foreach_add(gradients, parameters, settings_.weight_decay);
  }
  at::_foreach_mul_(velocities_, settings_.momentum);
  at::_foreach_add_(velocities_, gradients);
  at::_foreach_add_(parameters, velocities_, -settings_.learning_rate);
}

AdamW::AdamW(const std::vector<at::Tensor>& parameters, const AdamWSettings& settings)
    : Optimizer(parameters), settings_(settings) {
  for (const at::Tensor& parameter : parameters) {
    steps_.push_back(at::zeros({}, settings.fused ? parameter.device() : c10::Device(c10::kCPU)));
  }
}

void AdamW::Update(at::TensorList parameters, std::vector<at::Tensor> gradients) {
  const auto [rate, beta1, beta2, epsilon, weight_decay, fused] = settings_;
  at::_foreach_add_(steps_, 1);
  if (fused) {
    at::_fused_adamw_(parameters, gradients, means_, mean_squares_, /*max_exp_avg_sqs=*/{}, steps_,
                      rate, beta1, beta2, weight_decay, epsilon, /*amsgrad=*/false,
                      /*maximize=*/false);
    return;
  }
  at::_foreach_mul_(parameters, 1 - rate * weight_decay);
  at::_foreach_lerp_(means_, gradients, 1 - beta1);
  at::_foreach_mul_(mean_squares_, beta2);
  at::_foreach_addcmul_(mean_squares_, gradients, gradients, 1 - beta2);

  // Both averages began at zero, which dividing by 1 - beta ^ step corrects.
  const auto step = steps_.front().item<double>();
  const auto for_each = [&](double value) { return std::vector(steps_.size(), at::Scalar(value)); };
  const std::vector<at::Tensor> divisors = at::_foreach_sqrt(mean_squares_);
  at::_foreach_div_(divisors, for_each(std::sqrt(1 - std::pow(beta2, step))));
  at::_foreach_add_(divisors, epsilon);
  at::_foreach_addcdiv_(parameters, means_, divisors,
                        for_each(-rate / (1 - std::pow(beta1, step))));
}

}  // namespace rankbench
