#include "rankbench/benchmarks/training/models/model.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/models/layers.h"

namespace rankbench {
namespace {

// That of the initial weights in the transformers library.
constexpr double kTransformerDeviation = 0.02;

// From queries, keys and values, which lie side by side, to the heads' outputs side by side.
Layer CausalAttention(int heads) {
  return [=](const at::Tensor& x) {
    std::vector<at::Tensor> parts = x.chunk(3, /*dim=*/2);
    for (at::Tensor& part : parts) part = part.unflatten(2, {heads, -1}).transpose(1, 2);
    const at::Tensor outputs = at::scaled_dot_product_attention(
        parts[0], parts[1], parts[2], /*attn_mask=*/{}, /*dropout_p=*/0, /*is_causal=*/true);
    return outputs.transpose(1, 2).flatten(2);
  };
}

Layer Gelu() {
  return [](const at::Tensor& x) { return at::gelu(x, "tanh"); };
}

Layer Residual(std::vector<Layer> layers) {
  return [branch = Sequence(std::move(layers))](const at::Tensor& x) { return x.add(branch(x)); };
}

Layer TransformerBlock(Layers& layers, const TransformerShape& shape) {
  const int width = shape.width;
  // So that the sum of all branches is as large in a deep model as in a shallow one.
  const double last_deviation = kTransformerDeviation / std::sqrt(2 * shape.blocks);
  return Sequence({
      Residual({layers.LayerNorm(width), layers.Linear(width, 3 * width, kTransformerDeviation),
                CausalAttention(shape.heads), layers.Linear(width, width, last_deviation)}),
      Residual({layers.LayerNorm(width), layers.Linear(width, 4 * width, kTransformerDeviation),
                Gelu(), layers.Linear(std::int64_t{4} * width, width, last_deviation)}),
  });
}

Layer Logits(const at::Tensor& words, int multiple) {
  const std::int64_t padding = (multiple - words.size(0) % multiple) % multiple;
  return [=](const at::Tensor& x) {
    if (padding == 0) return at::linear(x, words);
    return at::linear(x, at::constant_pad_nd(words, {0, 0, 0, padding}))
        .narrow(2, 0, words.size(0));
  };
}

// GPT-2 without dropout, from tokens to the logits of each position. It has as many positions as
// the shape, or as the spec's size if that is more.
Layer Transformer(Layers& layers, const TransformerShape& shape, const ModelSpec& spec) {
  const at::Tensor words = layers.Weight({shape.vocabulary, shape.width}, kTransformerDeviation);
  const at::Tensor positions =
      layers.Weight({std::max(shape.positions, spec.size), shape.width}, kTransformerDeviation);
  std::vector<Layer> net = {[=](const at::Tensor& tokens) {
    return at::embedding(words, tokens).add(positions.narrow(0, 0, tokens.size(1)));
  }};
  for (int block = 0; block < shape.blocks; ++block) net.push_back(TransformerBlock(layers, shape));
  net.push_back(layers.LayerNorm(shape.width));
  net.push_back(Logits(words, spec.vocabulary_multiple));
  return Sequence(std::move(net));
}

struct ResNetShape {
  std::array<int, 4> blocks_in_stage;
  int groups = 1;
  int width_per_group = 64;
};

// Version 1.5 of the block: the stride is in the 3x3 convolution.
Layer Bottleneck(Layers& layers, int inputs, int width, int outputs, int stride, int groups) {
  const Layer residual = Sequence({
      layers.Convolution({.inputs = inputs, .outputs = width}),
      layers.BatchNorm(width),
      Relu(),
      layers.Convolution({.inputs = width,
                          .outputs = width,
                          .kernel = 3,
                          .stride = stride,
                          .padding = 1,
                          .groups = groups}),
      layers.BatchNorm(width),
      Relu(),
      layers.Convolution({.inputs = width, .outputs = outputs}),
      layers.BatchNorm(outputs),
  });
  Layer shortcut = Sequence({});
  if (stride != 1 || inputs != outputs) {
    shortcut = Sequence({
        layers.Convolution({.inputs = inputs, .outputs = outputs, .stride = stride}),
        layers.BatchNorm(outputs),
    });
  }
  return [=](const at::Tensor& x) {
    // The order of the branches decides that of the gradients, and so DDP's buckets.
    const at::Tensor sum = residual(x);
    return sum.add_(shortcut(x)).relu_();
  };
}

Layer ResNet(Layers& layers, const ResNetShape& shape, int classes) {
  int channels = 64;
  std::vector<Layer> net = {
      layers.Convolution(
          {.inputs = 3, .outputs = channels, .kernel = 7, .stride = 2, .padding = 3}),
      layers.BatchNorm(channels),
      Relu(),
      MaxPool(3, 2, 1),
  };
  for (int stage = 0; stage < 4; ++stage) {
    const int width = (shape.groups * shape.width_per_group) << stage;
    const int outputs = 256 << stage;
    for (int block = 0; block < shape.blocks_in_stage.at(stage); ++block) {
      const int stride = stage > 0 && block == 0 ? 2 : 1;
      net.push_back(Bottleneck(layers, channels, width, outputs, stride, shape.groups));
      channels = outputs;
    }
  }
  net.insert(net.end(), {AveragePool(1), Flatten(), layers.Linear(channels, classes, {})});
  return Sequence(std::move(net));
}

Layer Vgg11(Layers& layers, int classes) {
  const std::vector<std::vector<int>> stages = {{64}, {128}, {256, 256}, {512, 512}, {512, 512}};
  std::vector<Layer> net;
  int channels = 3;
  for (const std::vector<int>& stage : stages) {
    for (const int outputs : stage) {
      net.push_back(layers.Convolution(
          {.inputs = channels, .outputs = outputs, .kernel = 3, .padding = 1, .bias = true}));
      net.push_back(Relu());
      channels = outputs;
    }
    net.push_back(MaxPool(2, 2, 0));
  }
  constexpr double kDeviation = 0.01;
  return Sequence({
      Sequence(std::move(net)),
      AveragePool(7),
      Flatten(),
      layers.Linear(std::int64_t{channels} * 7 * 7, 4096, kDeviation),
      Relu(),
      Dropout(0.5),
      layers.Linear(4096, 4096, kDeviation),
      Relu(),
      Dropout(0.5),
      layers.Linear(4096, classes, kDeviation),
  });
}

Layer SmallNet(Layers& layers, int image_size, int classes) {
  const int side = ((image_size - 4) / 2 - 4) / 2;
  return Sequence({
      layers.Convolution({.inputs = 3, .outputs = 6, .kernel = 5, .bias = true}, {}),
      Relu(),
      MaxPool(2, 2, 0),
      layers.Convolution({.inputs = 6, .outputs = 16, .kernel = 5, .bias = true}, {}),
      Relu(),
      MaxPool(2, 2, 0),
      Flatten(),
      layers.Linear(std::int64_t{16} * side * side, 120, {}),
      Relu(),
      layers.Linear(120, 84, {}),
      Relu(),
      layers.Linear(84, classes, {}),
  });
}

Layer Network(Layers& layers, const ModelSpec& spec) {
  if (const auto shape = FindTransformer(spec.name)) return Transformer(layers, *shape, spec);
  if (spec.name == "small") return SmallNet(layers, spec.size, spec.classes);
  if (spec.name == "large") return Vgg11(layers, spec.classes);
  const std::map<std::string, ResNetShape> shapes = {
      {"resnet50", {{3, 4, 6, 3}}},
      {"resnet101", {{3, 4, 23, 3}}},
      {"resnext50_32x4d", {{3, 4, 6, 3}, 32, 4}},
      {"resnext101_32x8d", {{3, 4, 23, 3}, 32, 8}},
  };
  return ResNet(layers, shapes.at(spec.name), spec.classes);
}

}  // namespace

at::Tensor Model::Loss(const Examples& batch) const {
  return at::cross_entropy_loss(forward(batch.inputs).flatten(0, -2), batch.labels.flatten());
}

std::int64_t Model::CountParameters() const {
  std::int64_t count = 0;
  for (const at::Tensor& parameter : parameters) count += parameter.numel();
  return count;
}

Model MakeModel(const ModelSpec& spec) {
  Layers layers(spec);
  Layer forward = Network(layers, spec);
  return std::move(layers).Finish(std::move(forward));
}

}  // namespace rankbench
