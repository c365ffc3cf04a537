#include "rankbench/benchmarks/training/models/foreign_models.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "rankbench/benchmarks/training/models/catalogue.h"

namespace rankbench {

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
