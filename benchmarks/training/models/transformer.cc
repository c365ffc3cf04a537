#include "rankbench/benchmarks/training/models/transformer.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <algorithm>
#include <cmath>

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

}  // namespace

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

}  // namespace rankbench
