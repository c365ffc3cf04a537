#pragma once

#include <ATen/core/Generator.h>

#include <optional>
#include <vector>

#include "rankbench/benchmarks/training/models/model.h"

namespace rankbench {

struct ConvolutionShape {
  int inputs = 0;
  int outputs = 0;
  int kernel = 1;
  int stride = 1;
  int padding = 0;
  int groups = 1;
  bool bias = false;
};

// Makes the layers that have weights, and collects these into a Model. The layers call the same
// operators as torch.nn. LibTorch's torch::nn would draw all weights on the CPU, which for the
// larger models takes longer than the benchmark.
class Layers {
 public:
  explicit Layers(const ModelSpec& spec);

  // With a `deviation` the weights are normal and the bias is zero. Without, both are uniform
  // within 1 / sqrt(inputs of a unit), as in torch.nn.
  Layer Convolution(const ConvolutionShape& shape, std::optional<double> deviation);
  Layer Linear(std::int64_t inputs, int outputs, std::optional<double> deviation);

  // With Kaiming's deviation for the fan-out.
  Layer Convolution(const ConvolutionShape& shape);

  Layer BatchNorm(int channels);
  Layer LayerNorm(int width);

  // A parameter for a layer that the caller makes.
  at::Tensor Weight(at::IntArrayRef sizes, std::optional<double> deviation);

  Model Finish(Layer forward) &&;

 private:
  at::Tensor Bias(const at::Tensor& weight, bool zero);
  at::Tensor Parameter(const at::Tensor& value);

  at::TensorOptions options_;
  c10::MemoryFormat format_;
  at::Generator generator_;
  Model model_;
};

Layer Sequence(std::vector<Layer> layers);

// In place.
Layer Relu();

Layer MaxPool(int kernel, int stride, int padding);

// To `size` x `size`.
Layer AveragePool(int size);

Layer Flatten();

Layer Dropout(double probability);

// A generator of its own, so that drawing from it leaves LibTorch's global one alone.
at::Generator SeededGenerator(c10::Device device, std::uint64_t seed);

}  // namespace rankbench
