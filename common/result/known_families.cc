#include "rankbench/common/result/known_families.h"

#include <algorithm>

namespace rankbench {

double BusFactor(std::string_view family, int ranks) {
  const auto* found = std::ranges::find(kKnownCollectives, family, &KnownCollective::family);
  return kKnownCollectives.at(found - kKnownCollectives.begin()).BusFactor(ranks);
}

FamilyInfo InfoOf(std::string_view family, const Families& described) {
  if (const auto found = described.find(family); found != described.end()) return found->second;
  FamilyInfo info{.counters = {AlgorithmBandwidth(),
                               BusBandwidth(),
                               TotalThroughput(),
                               {"GBps", "GB/s", Better::kHigher, false, "own rate"},
                               {"compute_ms", "ms", Better::kLower, false, "compute", 1.25}}};
  if (family == "ddp_step") info.table = TableLayout::kScaling;
  if (family == "memory_pinning" || family == "data_loading") info.table = TableLayout::kModes;
  return info;
}

}  // namespace rankbench
