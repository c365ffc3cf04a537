#include "rankbench/common/backend/gpu_health.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

struct ThrottleReason {
  std::uint64_t bit;
  const char* name;
  bool is_fault;  // A healthy GPU reaches its power cap under load.
};

constexpr auto kThrottleReasons = std::to_array<ThrottleReason>({
    {0x02, "application clocks", false},
    {0x04, "power cap", false},
    {0x08, "hardware slowdown", true},
    {0x10, "sync boost", false},
    {0x20, "software thermal slowdown", true},
    {0x40, "hardware thermal slowdown", true},
    {0x80, "power brake", true},
});

std::string NameReasons(std::uint64_t bits, bool faults_only) {
  std::vector<std::string> names;
  for (const ThrottleReason& reason : kThrottleReasons) {
    if ((bits & reason.bit) != 0 && (reason.is_fault || !faults_only)) {
      names.emplace_back(reason.name);
    }
  }
  return Join(names, ", ");
}

}  // namespace

void GpuHealth::Note(PcieLink link, std::uint64_t throttle_reasons) {
  link_ = {std::max(link_.generation, link.generation), std::max(link_.width, link.width)};
  throttle_reasons_ |= throttle_reasons;
}

Context GpuHealth::Describe() const {
  const std::string reasons = NameReasons(throttle_reasons_, /*faults_only=*/false);
  Context context = {{"gpu_throttle_reasons", reasons.empty() ? "none" : reasons}};
  if (link_.generation != 0) context["pcie_generation"] = std::to_string(link_.generation);
  if (link_.width != 0) context["pcie_width"] = std::to_string(link_.width);
  return context;
}

std::vector<std::string> GpuHealth::Problems() const {
  std::vector<std::string> problems;
  if (const auto faults = NameReasons(throttle_reasons_, /*faults_only=*/true); !faults.empty()) {
    problems.push_back(fmt::format("its GPU was throttled ({})", faults));
  }
  const auto below = [](unsigned seen, unsigned best) { return seen != 0 && seen < best; };
  if (below(link_.generation, best_link_.generation) || below(link_.width, best_link_.width)) {
    problems.push_back(
        fmt::format("its GPU's PCIe link runs at generation {} x{}, below its maximum of {} x{}",
                    link_.generation, link_.width, best_link_.generation, best_link_.width));
  }
  return problems;
}

}  // namespace rankbench
