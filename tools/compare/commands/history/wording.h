#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/commands/history/series.h"
#include "rankbench/tools/compare/model/rate.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// Its size and dates.
std::string DescribeSeries(const Series& series);

// Its date and file.
std::string DescribeRun(const Launch& run);

// What `results` show at `value`, which is of what the history follows.
Speed SpeedAt(const Track& track, double value, std::span<const Row* const> results);

// "12.3% slower", or "12.3% higher" where the history follows a counter.
std::string DescribeChange(const Track& track, double change);

// How a benchmark's time moved, or the counter that stands for it.
struct TrackChange {
  double change = 0;  // As a share: 0.2 is 20% slower.
  Speed before;
  Speed after;
  std::vector<std::string> hosts;  // In a fleet, those on which it did.
};
using ChangesByTrack = std::map<std::size_t, TrackChange>;

// The changes of some tracks, as findings: slowdowns first, and the larger first. In a `fleet` of
// so many hosts, each begins with its hosts.
List FoldChanges(const Series& series, const ShortNames& names, const ChangesByTrack& changes,
                 std::string_view suffix = "", std::size_t fleet = 0);

// "gpu7 alone", "gpu7, gpu9" or "14 of 16 hosts".
std::string DescribeHosts(const std::vector<std::string>& hosts, std::size_t fleet);

// So many hosts are named, and more are counted.
inline constexpr std::size_t kMostNamedHosts = 3;

}  // namespace rankbench::compare
