#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace rankbench {

struct ModelSpec {
  std::string name;    // From catalogue.h.
  int size = 224;      // The pixels along each side of an image, or the tokens of a sequence.
  int classes = 1000;  // Of images.
  c10::Device device = c10::kCPU;
  c10::MemoryFormat format = c10::MemoryFormat::Contiguous;
  std::uint64_t seed = 0;

  // A transformer computes logits for a vocabulary that is padded to a multiple of this, and drops
  // the surplus. Its parameters and outputs stay the same.
  int vocabulary_multiple = 1;
};

// A batch as a model takes it.
struct Examples {
  at::Tensor inputs;  // Images: floats, batch x 3 x size x size. Tokens: int64, batch x size.
  at::Tensor labels;  // An int64 for each image or token.
};

using Layer = std::function<at::Tensor(const at::Tensor&)>;

// An image classifier or a language model, in training mode.
struct Model {
  // From inputs to logits.
  Layer forward;

  // In the order of torchvision or transformers.
  std::vector<at::Tensor> parameters;

  // The mean cross-entropy.
  at::Tensor Loss(const Examples& batch) const;

  std::int64_t CountParameters() const;
};

// Draws the weights on the device, from the distributions that those libraries use.
Model MakeModel(const ModelSpec& spec);

}  // namespace rankbench
