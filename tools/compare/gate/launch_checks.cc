#include "rankbench/tools/compare/gate/launch_checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/judge/verdict.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/copies.h"

namespace rankbench::compare {
namespace {

constexpr auto kUpgradeKeys = std::to_array<std::string_view>(
    {"driver_version", "libcuda_version", "cuda_version", "nccl_version", "torch_version",
     "cudnn_version", "cublas_version", "mpi_version", kMethodKey});

// An unset variable is a setting too. Any other key that is absent is only unknown.
std::optional<std::string> SettingOf(const Launch& launch, const std::string& key) {
  std::string value = key == kMethodKey ? MethodOf(launch) : ValueOf(launch.context, key);
  if (!value.empty()) return value;
  return key.starts_with("env.") ? std::optional<std::string>("(unset)") : std::nullopt;
}

std::string DescribeDistance(double distance, const Outcome& outcome) {
  const std::array change = {std::expm1(distance)};
  return outcome.counter.empty() ? DescribeChanges(change)
                                 : DescribeChanges(change, "worse", "better");
}

// A contender that was recorded into a copy of the baseline's folder has old launches. They dilute
// a change, or stand in for a host that was not measured again. A few equal times can be chance
// where times are coarse, and nothing but copies is a result held against itself.
std::optional<Flaw> FindSharedLaunches(const Originals& baseline, const Launches& contender) {
  constexpr std::size_t kFewestEqualTimes = 10;
  Launches shared = contender;
  std::erase_if(shared, [&](const Launch* launch) { return baseline.Find(*launch) == nullptr; });
  std::size_t equal_times = 0;
  for (const Launch* launch : shared) equal_times += launch->rows.size();
  if (equal_times < kFewestEqualTimes || shared.size() == contender.size()) return std::nullopt;
  return Flaw{"the sides share launches",
              Format("The contender holds {} of the baseline, such as {}. Next, record it into a "
                     "folder of its own.",
                     Count(shared.size(), "launch"), shared.front()->path)};
}

// A GPU that was busy or throttled for the baseline lets a slower contender look as fast. That is
// so if a host had it in most of its launches, and in none of the contender's.
std::optional<Flaw> FindSlowedBaseline(std::span<const Launch> baseline,
                                       const Launches& contender) {
  const auto was_slowed = [](const Launch& launch) {
    return std::ranges::any_of(launch.findings, [](const Finding& finding) {
      return finding.kind == kOtherProcess || finding.kind == "throttled";
    });
  };
  std::map<std::string, int> majority;  // By host.
  for (const Launch& launch : baseline) majority[HostOf(launch)] += was_slowed(launch) ? 1 : -1;
  for (const Launch* launch : contender) {
    if (was_slowed(*launch)) majority.erase(HostOf(*launch));
  }
  for (const Launch& launch : baseline) {
    if (!was_slowed(launch) || majority[HostOf(launch)] <= 0) continue;
    return Flaw{"the baseline's GPU was busy or throttled",
                Format("That could hide a slowdown; see {}. Next, record the baseline again.",
                       launch.path)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Flaw> FindFlaw(std::span<Launch> baseline, const Launches& contender) {
  if (auto flaw = FindSharedLaunches(Originals(baseline), contender)) return flaw;
  return FindSlowedBaseline(baseline, contender);
}

std::optional<Mix> FindMix(const Launches& launches) {
  std::set<std::string> keys = {std::string(kMethodKey)};
  for (const Launch* launch : launches) {
    for (const auto& [key, value] : launch->context) {
      if (IsSetting(key)) keys.insert(key);
    }
  }
  Mix mix;
  std::vector<std::string> mixed;
  for (const std::string& key : keys) {
    std::map<std::string, std::size_t> counts;
    std::map<std::string, std::string> first_on_host;
    const bool is_version = std::ranges::count(kUpgradeKeys, key) > 0;
    for (const Launch* launch : launches) {
      const std::optional<std::string> value = SettingOf(*launch, key);
      if (!value) continue;
      ++counts[*value];
      const std::string& first = first_on_host.try_emplace(HostOf(*launch), *value).first->second;
      mix.spans_upgrade |= is_version && first != *value;
    }
    if (counts.size() < 2) continue;
    std::vector<std::string> values;
    values.reserve(counts.size());
    for (const auto& [value, count] : counts) {
      values.push_back(Format("{} ({})", Excerpt(value, 60), Count(count, "launch")));
    }
    mixed.insert(is_version ? mixed.begin() : mixed.end(),
                 Format("{} {}", key, Excerpt(Join(values, " and "), 240)));
  }
  if (mixed.empty()) return std::nullopt;
  mix.description = Excerpt(Join(mixed, "; "), 1000);
  return mix;
}

std::vector<std::string> StoredFindings(std::string_view role, const Launches& launches) {
  std::vector<std::string_view> order;
  std::map<std::string_view, std::set<const Launch*>> holders;
  for (const Launch* launch : launches) {
    for (const Finding& finding : launch->findings) {
      if (IsRemark(finding)) continue;
      if (!holders.contains(finding.text)) order.emplace_back(finding.text);
      holders[finding.text].insert(launch);
    }
  }
  std::vector<std::string> lines;
  for (const std::string_view finding : order) {
    const std::set<const Launch*>& holding = holders[finding];
    const std::string where = holding.size() == 1
                                  ? (*holding.begin())->path
                                  : Format("{} of {} launches", holding.size(), launches.size());
    lines.push_back(Format("{}, {}: {}", role, where, Excerpt(finding, 500)));
  }
  return lines;
}

Warnings DescribeOutliers(std::span<const Outcome> outcomes, const Launches& launches) {
  std::map<std::size_t, std::vector<std::pair<double, const Outcome*>>> by_launch;
  std::size_t judged = 0;
  for (const Outcome& outcome : outcomes) {
    judged += outcome.noise_known ? 1 : 0;
    for (const Outlier& outlier : outcome.outliers) {
      by_launch[outlier.launch].emplace_back(outlier.distance, &outcome);
    }
  }
  Warnings lines;
  std::size_t others = 0;
  double farthest = 0;
  std::string example;
  for (auto& [launch, values] : by_launch) {
    const std::string& path = launches[launch]->path;
    if (2 * values.size() > judged) {
      std::ranges::sort(values);
      const auto [distance, outcome] = values[values.size() / 2];
      lines.push_back(
          Format("{} is an odd launch, {} than the others of its side, and is set aside", path,
                 DescribeDistance(distance, *outcome)));
      continue;
    }
    others += values.size();
    for (const auto& [distance, outcome] : values) {
      if (std::abs(distance) <= farthest) continue;
      farthest = std::abs(distance);
      example = Format("{} was {} in {}", Excerpt(outcome->name.text()),
                       DescribeDistance(distance, *outcome), path);
    }
  }
  if (others > 0) {
    lines.push_back(Format("{} set aside; {}{}", Count(others, "outlying value"),
                           others > 1 ? "the farthest: " : "", example));
  }
  return lines;
}

}  // namespace rankbench::compare
