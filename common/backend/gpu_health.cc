#include "rankbench/common/backend/gpu_health.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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

struct ErrorWords {
  const char* what;
  const char* kind;
};

// In the order of GpuError.
constexpr std::array<ErrorWords, kGpuErrors> kErrorWords = {{
    {"corrected ECC errors", "memory_errors"},
    {"uncorrectable ECC errors", "memory_fault"},
    {"remapped memory rows", "memory_errors"},
    {"PCIe replays", "link_errors"},
    {"NVLink errors", "link_errors"},
}};

bool IsBelow(PcieLink link, PcieLink best) {
  const auto below = [](unsigned own, unsigned other) { return own != 0 && own < other; };
  return below(link.generation, best.generation) || below(link.width, best.width);
}

std::string LinkText(PcieLink link) { return fmt::format("{} x{}", link.generation, link.width); }

void AddLinkProblems(const GpuState& now, PcieLink seen, std::vector<Finding>& problems) {
  if (now.c2c_rate == 0 && IsBelow(seen, now.best_link)) {
    problems.push_back(
        {fmt::format("its GPU's PCIe link runs at generation {}, below its maximum of {}",
                     LinkText(seen), LinkText(now.best_link)),
         "hardware"});
  }
  if (now.c2c_rate == 0 && IsBelow(now.best_link, now.own_link)) {
    problems.push_back({fmt::format("its GPU can do PCIe generation {}, but its slot only {}",
                                    LinkText(now.own_link), LinkText(now.best_link)),
                        "slow_slot"});
  }
  // All are inactive on a card without a bridge, and on one GPU passed to a virtual machine.
  if (now.active_nvlinks > 0 && now.active_nvlinks < now.nvlinks) {
    problems.push_back(
        {fmt::format("only {} of its GPU's {} NVLinks are active", now.active_nvlinks, now.nvlinks),
         "inactive_nvlinks"});
  }
}

void AddErrors(const GpuState& before, const GpuState& now, std::vector<Finding>& problems) {
  for (std::size_t i = 0; i < kErrorWords.size(); ++i) {
    if (!before.errors.at(i) || now.errors.at(i) <= before.errors.at(i)) continue;
    problems.push_back(
        {fmt::format("its GPU's count of {} rose from {} to {} during the run",
                     kErrorWords.at(i).what, *before.errors.at(i), *now.errors.at(i)),
         kErrorWords.at(i).kind});
  }
  if (now.remapping_failed) {
    problems.push_back({"its GPU has failed to remap a bad memory row", "memory_fault"});
  } else if (now.remapping_pending) {
    problems.push_back({"its GPU needs a reset to remap a bad memory row", "memory_errors"});
  }
}

}  // namespace

void Sensors::KeepWorst(const Sensors& other) {
  clock_mhz = std::fmin(clock_mhz, other.clock_mhz);
  power_w = std::fmax(power_w, other.power_w);
  temperature_c = std::fmax(temperature_c, other.temperature_c);
}

void GpuHealth::Note(const GpuSample& sample) {
  seen_.link = {std::max(seen_.link.generation, sample.link.generation),
                std::max(seen_.link.width, sample.link.width)};
  seen_.throttle_reasons |= sample.throttle_reasons;
  seen_.other_processes = std::max(seen_.other_processes, sample.other_processes);
}

Context GpuHealth::Describe() const {
  const std::string reasons = NameReasons(seen_.throttle_reasons, /*faults_only=*/false);
  Context context = {{"gpu_throttle_reasons", reasons.empty() ? "none" : reasons}};
  const PcieLink link = seen_.link;
  if (link.generation != 0) context["pcie_generation"] = std::to_string(link.generation);
  if (link.width != 0) context["pcie_width"] = std::to_string(link.width);
  return context;
}

std::vector<Finding> GpuHealth::Problems(const GpuState& now) const {
  std::vector<Finding> problems;
  if (const int others = seen_.other_processes; others > 0) {
    problems.push_back({others == 1 ? "another process was on its GPU"
                                    : fmt::format("{} other processes were on its GPU", others),
                        "other_process"});
  }
  if (const auto faults = NameReasons(seen_.throttle_reasons, /*faults_only=*/true);
      !faults.empty()) {
    problems.push_back({fmt::format("its GPU was throttled ({})", faults), "hardware"});
  }
  if (now.power_limit_w != 0 && now.power_limit_w < now.default_power_limit_w) {
    problems.push_back({fmt::format("its GPU's power limit is lowered to {} W from {} W",
                                    now.power_limit_w, now.default_power_limit_w),
                        "power_limit"});
  }
  AddLinkProblems(now, seen_.link, problems);
  AddErrors(at_start_, now, problems);
  return problems;
}

}  // namespace rankbench
