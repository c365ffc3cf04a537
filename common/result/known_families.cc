#include "rankbench/common/result/known_families.h"

#include <algorithm>

namespace rankbench {

double BusFactor(std::string_view family, int ranks) {
  const auto* found = std::ranges::find(kKnownCollectives, family, &KnownCollective::family);
  return kKnownCollectives.at(found - kKnownCollectives.begin()).BusFactor(ranks);
}

// Pinned copies reach 77% to 88% of PCIe or C2C. A copy within the device reads and writes each
// byte, and is no test of the memory where a copy engine makes it.
std::vector<Limit> CopyLimits() {
  return {{.rate = LineRate::kHostLink, .variant = "pinned", .healthy = 0.7},
          {.rate = LineRate::kHostLink, .variant = "pageable"},
          {.rate = LineRate::kGpuMemory, .factor = 0.5}};
}

// The network's share is not judged, since a host may have adapters that NCCL is not meant to use.
std::vector<Limit> FabricLimits(double healthy_on_nvlink) {
  return {{.rate = LineRate::kNvLink, .variant = "per_host", .healthy = healthy_on_nvlink},
          {.rate = LineRate::kNetwork},
          {.rate = LineRate::kNvLink, .healthy = healthy_on_nvlink}};
}

FamilyInfo InfoOf(std::string_view family, const Families& described) {
  if (const auto found = described.find(family); found != described.end()) return found->second;
  const bool is_copy = family == "h2d_copy" || family == "d2h_copy" || family == "d2d_copy";
  FamilyInfo info{.counters = {AlgorithmBandwidth(is_copy ? CopyLimits() : std::vector<Limit>()),
                               BusBandwidth(),
                               TotalThroughput(),
                               {"GBps", "GB/s", Better::kHigher, false, "own rate"},
                               {"compute_ms", "ms", Better::kLower, false, "compute", 1.25}}};
  if (family == "ddp_step") info.table = TableLayout::kScaling;
  if (family == "memory_pinning" || family == "data_loading") info.table = TableLayout::kModes;
  return info;
}

}  // namespace rankbench
