#include "rankbench/common/backend/gpu_health.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rankbench/common/base/text.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/common/result/line_rates.h"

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
    {"NVLink CRC errors", "link_errors"},
    {"NVLink replays and recoveries", "link_errors"},
}};

// By NVML's number.
constexpr auto kRecoveryActions = std::to_array<std::string_view>(
    {"", "a reset", "a reboot of the host", "its peer traffic to be drained",
     "its work to be drained, and a reset"});

// A faulty program causes these too. Not this one, which they would have ended.
constexpr auto kXidsOfPrograms = std::to_array({13, 31, 43, 45, 68, 109});

// How often a healthy GPU may count `error` in that time, as in DCGM: PCIe may lose one bit in
// 10^12, which is 31 a minute on 16 lanes of generation 5, and NVLink 100 packets a second. A short
// run gets a minute's allowance on PCIe, since a few replays say nothing of their rate.
double AllowedCount(std::size_t error, PcieLink link, double seconds) {
  if (error == kNvLinkCrc) return 100 * std::max(seconds, 1.0);
  if (error != kPcieReplay) return 0;
  const double bits_per_second = PcieRate(link.generation, link.width) * 8e9;
  return std::ceil(bits_per_second * 1e-12 * std::max(seconds, 60.0));
}

bool IsBelow(PcieLink link, PcieLink best) {
  const auto below = [](unsigned own, unsigned other) { return own != 0 && own < other; };
  return below(link.generation, best.generation) || below(link.width, best.width);
}

std::string LinkText(PcieLink link) { return fmt::format("{} x{}", link.generation, link.width); }

// Many servers give a GPU half its lanes or an older slot by design, and nothing that a virtual
// machine shows tells that from a fault. So these are remarks, until a peer has more lanes.
void AddPcieProblems(const GpuState& now, PcieLink seen, std::vector<Finding>& problems) {
  if (IsBelow(seen, now.best_link)) {
    const char* kind = "half_width";
    if (seen.generation != 0 && seen.generation < now.best_link.generation) kind = "hardware";
    if (seen.width != 0 && 2 * seen.width < now.best_link.width) kind = "narrow_link";
    problems.push_back(
        {fmt::format("its GPU's PCIe link runs at generation {}, below its maximum of {}",
                     LinkText(seen), LinkText(now.best_link)),
         kind});
  }
  if (IsBelow(now.best_link, now.own_link)) {
    problems.push_back({fmt::format("its GPU can do PCIe generation {}, but its slot only {}",
                                    LinkText(now.own_link), LinkText(now.best_link)),
                        "slow_slot"});
  }
}

// Without a switch, cards use as many links as their bridges have, and only peers show a loss. MIG
// turns the links off, and so does a host that passes a single GPU to a virtual machine.
void AddNvLinkProblems(const GpuState& now, std::vector<Finding>& problems) {
  if (now.mig || (now.active_nvlinks == 0 && now.host_gpus <= 1)) return;
  if (now.nvswitch && now.active_nvlinks == 0) {
    problems.push_back({"its GPU has no active NVLink to the host's NVSwitches", "nvlinks_down"});
  } else if (now.nvswitch && now.active_nvlinks < now.nvlinks) {
    problems.push_back(
        {fmt::format("only {} of its GPU's {} NVLinks are active", now.active_nvlinks, now.nvlinks),
         "nvlinks_down"});
  }
  if (!now.fabric_fault.empty()) {
    problems.push_back({"its GPU's NVLink fabric " + now.fabric_fault, "fabric_fault"});
  }
}

void AddDriverAlarms(const GpuState& now, const std::set<int>& xids,
                     std::vector<Finding>& problems) {
  for (const int index : now.lost_gpus) {
    problems.push_back({fmt::format("the driver has lost GPU {} of its host", index), "lost_gpu"});
  }
  if (const unsigned action = now.recovery_action; action != 0) {
    problems.push_back(
        {fmt::format("its GPU asks for {}",
                     action < kRecoveryActions.size() ? kRecoveryActions.at(action) : "recovery"),
         "needs_recovery"});
  }
  for (const int xid : xids) {
    const bool of_program = std::ranges::count(kXidsOfPrograms, xid) > 0;
    problems.push_back({fmt::format("its GPU reported Xid {} during the run{}", xid,
                                    of_program ? ", which a faulty program can cause" : ""),
                        of_program ? "program_xid" : "xid"});
  }
}

void AddErrors(const GpuState& before, const GpuState& now, std::vector<Finding>& problems) {
  for (std::size_t i = 0; i < kErrorWords.size(); ++i) {
    if (!before.errors.at(i) || now.errors.at(i) <= before.errors.at(i)) continue;
    const auto rise = static_cast<double>(*now.errors.at(i) - *before.errors.at(i));
    if (rise <= AllowedCount(i, now.best_link, now.seconds - before.seconds)) continue;
    problems.push_back(
        {fmt::format("its GPU's count of {} rose from {} to {} during the run",
                     kErrorWords.at(i).what, *before.errors.at(i), *now.errors.at(i)),
         kErrorWords.at(i).kind});
  }
  if (now.remapping_failed) {
    problems.push_back({"its GPU has failed to remap a bad memory row", "memory_fault"});
  } else if (now.remapping_pending) {
    problems.push_back({"its GPU needs a reset to remap a bad memory row", "memory_fault"});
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
  seen_.xids.insert(sample.xids.begin(), sample.xids.end());
}

Context GpuHealth::Describe() const {
  const std::string reasons = NameReasons(seen_.throttle_reasons, /*faults_only=*/false);
  Context context = {{"gpu_throttle_reasons", reasons.empty() ? "none" : reasons}};
  const PcieLink link = seen_.link;
  if (link.generation != 0) context["pcie_generation"] = std::to_string(link.generation);
  if (link.width != 0) context[kPcieWidthKey] = std::to_string(link.width);

  // A link with half its lanes is held to those, and a narrower one to no less.
  const PcieLink best = at_start_.best_link;
  const unsigned width =
      link.width == 0 ? best.width : std::clamp(link.width, best.width / 2, best.width);
  double rate = PcieRate(best.generation, width);
  if (at_start_.bridge_rate > 0) rate = std::min(rate, at_start_.bridge_rate);
  RecordLineRate(LineRate::kHostLink, at_start_.c2c_rate > 0 ? at_start_.c2c_rate : rate, context);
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
    problems.push_back({fmt::format("its GPU was throttled ({})", faults), "throttled"});
  }
  if (now.power_limit_w != 0 && now.power_limit_w < now.default_power_limit_w) {
    problems.push_back({fmt::format("its GPU's power limit is lowered to {} W from {} W",
                                    now.power_limit_w, now.default_power_limit_w),
                        "power_limit"});
  }
  AddDriverAlarms(now, seen_.xids, problems);
  if (now.c2c_rate == 0) AddPcieProblems(now, seen_.link, problems);
  AddNvLinkProblems(now, problems);
  AddErrors(at_start_, now, problems);
  return problems;
}

}  // namespace rankbench
