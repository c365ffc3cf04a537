#include "rankbench/benchmarks/training/models/layers.h"

#include <ATen/Context.h>
#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include <cmath>

namespace rankbench {
namespace {

double UniformBound(const at::Tensor& weight) {
  return std::sqrt(static_cast<double>(weight.size(0)) / static_cast<double>(weight.numel()));
}

}  // namespace

Layers::Layers(const ModelSpec& spec)
    : options_(spec.device),
      format_(spec.format),
      generator_(SeededGenerator(spec.device, spec.seed)) {}

Layer Layers::Convolution(const ConvolutionShape& shape, std::optional<double> deviation) {
  const at::Tensor weight =
      Weight({shape.outputs, shape.inputs / shape.groups, shape.kernel, shape.kernel}, deviation);
  const at::Tensor bias = shape.bias ? Bias(weight, deviation.has_value()) : at::Tensor();
  return [=](const at::Tensor& x) {
    return at::conv2d(x, weight, bias, shape.stride, shape.padding, /*dilation=*/1, shape.groups);
  };
}

Layer Layers::Convolution(const ConvolutionShape& shape) {
  return Convolution(shape, std::sqrt(2.0 / (shape.outputs * shape.kernel * shape.kernel)));
}

Layer Layers::Linear(std::int64_t inputs, int outputs, std::optional<double> deviation) {
  const at::Tensor weight = Weight({outputs, inputs}, deviation);
  const at::Tensor bias = Bias(weight, deviation.has_value());
  return [=](const at::Tensor& x) { return at::linear(x, weight, bias); };
}

Layer Layers::BatchNorm(int channels) {
  const at::Tensor weight = Parameter(at::ones(channels, options_));
  const at::Tensor bias = Parameter(at::zeros(channels, options_));
  const at::Tensor mean = at::zeros(channels, options_);
  const at::Tensor variance = at::ones(channels, options_);
  const at::Tensor batches = at::zeros({}, options_.dtype(at::kLong));
  return [=](const at::Tensor& x) {
    batches.add_(1);
    return at::batch_norm(x, weight, bias, mean, variance, /*training=*/true, /*momentum=*/0.1,
                          /*eps=*/1e-5, /*cudnn_enabled=*/true);
  };
}

Layer Layers::LayerNorm(int width) {
  const at::Tensor weight = Parameter(at::ones(width, options_));
  const at::Tensor bias = Parameter(at::zeros(width, options_));
  return [=](const at::Tensor& x) { return at::layer_norm(x, width, weight, bias); };
}

Model Layers::Finish(Layer forward) && {
  model_.forward = std::move(forward);
  return std::move(model_);
}

at::Tensor Layers::Weight(at::IntArrayRef sizes, std::optional<double> deviation) {
  const at::Tensor weight = at::empty(sizes, options_);
  if (deviation) {
    weight.normal_(0, *deviation, generator_);
  } else {
    weight.uniform_(-UniformBound(weight), UniformBound(weight), generator_);
  }
  return Parameter(weight.dim() == 4 ? weight.to(options_, false, false, format_) : weight);
}

at::Tensor Layers::Bias(const at::Tensor& weight, bool zero) {
  const at::Tensor bias = at::zeros(weight.size(0), options_);
  if (!zero) bias.uniform_(-UniformBound(weight), UniformBound(weight), generator_);
  return Parameter(bias);
}

at::Tensor Layers::Parameter(const at::Tensor& value) {
  return model_.parameters.emplace_back(value.requires_grad_());
}

Layer Sequence(std::vector<Layer> layers) {
  return [layers = std::move(layers)](at::Tensor x) {
    for (const Layer& layer : layers) x = layer(x);
    return x;
  };
}

Layer Relu() {
  return [](const at::Tensor& x) { return x.relu_(); };
}

Layer MaxPool(int kernel, int stride, int padding) {
  return [=](const at::Tensor& x) { return at::max_pool2d(x, kernel, stride, padding); };
}

Layer AveragePool(int size) {
  return [=](const at::Tensor& x) { return at::adaptive_avg_pool2d(x, {size, size}); };
}

Layer Flatten() {
  return [](const at::Tensor& x) { return x.flatten(1); };
}

Layer Dropout(double probability) {
  return [=](const at::Tensor& x) { return at::dropout(x, probability, /*train=*/true); };
}

at::Generator SeededGenerator(c10::Device device, std::uint64_t seed) {
  at::Generator generator = at::globalContext().defaultGenerator(device).clone();
  generator.set_current_seed(seed);
  return generator;
}

}  // namespace rankbench
