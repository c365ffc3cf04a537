#include "rankbench/benchmarks/training/models/catalogue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

template <typename Names>
bool Contains(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::string List(std::span<const std::string_view> names) {
  return Join(std::vector<std::string>(names.begin(), names.end()), ", ");
}

// Below it, the last pooling has nothing to pool, or batch norm sees one value per channel.
int SmallestImage(std::string_view model, int batch_size) {
  if (FindTransformer(model)) return 1;
  if (model == "small") return 16;
  if (model == "large") return 32;
  return batch_size == 1 ? 33 : 1;
}

}  // namespace

// A weight costs a multiplication and an addition, and backward twice what forward does. In a
// block, a token meets 12 width ^ 2 weights, and the keys and values of half the sequence on
// average.
double TransformerShape::FlopPerToken(int length) const {
  return 6.0 * width * (blocks * (12.0 * width + length) + vocabulary);
}

std::optional<TransformerShape> FindTransformer(std::string_view model) {
  if (model == "gpt2") return {{.blocks = 12, .heads = 12, .width = 768}};
  if (model == "gpt2_medium") return {{.blocks = 24, .heads = 16, .width = 1024}};
  // For tests. --models does not offer it.
  if (model == "gpt2_tiny") {
    return {{.blocks = 2, .heads = 2, .width = 8, .vocabulary = 19, .positions = 8}};
  }
  return std::nullopt;
}

std::vector<std::string> ChooseModels(std::span<const std::string> requested,
                                      std::span<const std::string_view> own) {
  if (requested.empty()) return {own.begin(), own.end()};
  std::vector<std::string> chosen;
  for (const std::string& name : requested) {
    if (!Contains(kDdpModels, name) && !Contains(kPlainNets, name)) {
      throw InputError(
          fmt::format("--models: unknown model \"{}\". ddp_step has {}; memory_pinning has {}",
                      Printable(name), List(kDdpModels), List(kPlainNets)));
    }
    if (Contains(own, name) && !Contains(chosen, name)) chosen.push_back(name);
  }
  return chosen;
}

void CheckModelInput(std::string_view model, int batch_size, int image_size) {
  const int smallest = SmallestImage(model, batch_size);
  if (image_size >= smallest) return;
  throw InputError(
      fmt::format("--image_size={} is too small: with batches of {}, model {} needs {}", image_size,
                  batch_size, model, smallest));
}

std::vector<std::string> DescribeForeignModels(std::span<const std::string> requested,
                                               std::string_view filter) {
  const auto mentions = [&](std::string_view word) {
    return filter.find(word) != std::string_view::npos;
  };
  const bool ddp = mentions("ddp");
  const bool pinning = mentions("pinning");
  if (requested.empty() || filter.starts_with('-')) return {};
  if (!ddp && !pinning && mentions("fsdp")) {
    return {"--models does not apply to fsdp_traffic, which takes --fsdp_models"};
  }
  if (ddp == pinning) return {};
  using Models = std::span<const std::string_view>;
  const Models own = ddp ? Models(kDdpModels) : Models(kPlainNets);
  const Models others = ddp ? Models(kPlainNets) : Models(kDdpModels);
  std::vector<std::string> warnings;
  for (const std::string& model : requested) {
    if (std::ranges::count(others, model) == 0) continue;
    warnings.push_back(fmt::format("--models: {} has no model {}. It has {}",
                                   ddp ? "ddp_step" : "memory_pinning", model,
                                   fmt::join(own, ", ")));
  }
  return warnings;
}

}  // namespace rankbench
