#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

inline constexpr auto kDdpModels = std::to_array<std::string_view>(
    {"resnet50", "resnet101", "resnext50_32x4d", "resnext101_32x8d", "gpt2", "gpt2_medium"});

// Without batch norm. "small" has two convolutions, and "large" is VGG11.
inline constexpr auto kPlainNets = std::to_array<std::string_view>({"small", "large"});

struct TransformerShape {
  int blocks = 0;
  int heads = 0;
  int width = 0;
  int vocabulary = 50'257;
  int positions = 1024;

  // The arithmetic of the matrix products in forward and backward, in sequences of `length`.
  double FlopPerToken(int length) const;
};

// Empty for a model that takes images.
std::optional<TransformerShape> FindTransformer(std::string_view model);

// Those of `requested` that are among a family's `own`, each once, or all of `own` if none is
// requested. Throws InputError for a name that is in neither list above.
std::vector<std::string> ChooseModels(std::span<const std::string> requested,
                                      std::span<const std::string_view> own);

// Throws InputError if `model` cannot be trained on so small an input.
void CheckModelInput(std::string_view model, int batch_size, int image_size);

// A warning for each of `requested` that the training family named in `filter` lacks, unless the
// filter names the model's own family too. Or one for all of them, where the filter names
// fsdp_traffic alone.
std::vector<std::string> DescribeForeignModels(std::span<const std::string> requested,
                                               std::string_view filter);

}  // namespace rankbench
