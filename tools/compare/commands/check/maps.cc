#include "rankbench/tools/compare/commands/check/maps.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/plot/heat_map.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kMostHostsDrawn = 256;

// More names do not fit above a heat map.
constexpr std::size_t kMostColumns = 28;

// The group's worst hosts, in the order of their names.
std::vector<std::string> HostsToDraw(const FleetHealth& fleet, const PeerGroup& group) {
  std::set<std::string> members;
  for (const Placement& placement : group.placements) {
    members.insert(placement.hosts.begin(), placement.hosts.end());
  }
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (names.size() < kMostHostsDrawn && members.erase(name) > 0) names.push_back(name);
  };
  for (const HostHealth& host : fleet.hosts) {
    if (host.health != Health::kHealthy) add(host.name);
  }
  for (const BadLink& link : fleet.links) std::ranges::for_each(link.hosts, add);
  for (const HostHealth& host : fleet.hosts) add(host.name);
  std::ranges::sort(names, NaturalLess);
  return names;
}

// One cell of a host's row.
struct Speed {
  double share = 0;    // 0 for what has failed.
  std::string column;  // A family, or a partner.
  std::string words;
};

// For runs on one host the speed of each family, and for pairs that of their slowest.
std::map<std::string, std::vector<Speed>> SpeedsByHost(const PeerGroup& group) {
  const auto describe = [](double speed) {
    return speed > 0 ? Format("{:.0f}%", speed * 100) : "failed";
  };
  std::map<std::string, std::vector<Speed>> speeds;
  for (const Placement& placement : group.placements) {
    const std::vector<std::string>& hosts = placement.hosts;
    const bool broke = std::ranges::count(placement.symptoms, 0, &Symptom::speed) > 0;
    double slowest = broke ? 0 : std::numeric_limits<double>::infinity();
    for (const auto& [family, speed] : placement.speeds) {
      slowest = std::min(slowest, speed);
      if (hosts.size() == 1) speeds[hosts[0]].push_back({speed, family, describe(speed)});
    }
    if (!broke && placement.speeds.empty()) continue;
    const std::string words = broke ? placement.symptoms.front().brief : describe(slowest);
    if (hosts.size() == 1 && broke) speeds[hosts[0]].push_back({0, "(failure)", words});
    if (hosts.size() != 2) continue;
    speeds[hosts[0]].push_back({slowest, hosts[1], words});
    speeds[hosts[1]].push_back({slowest, hosts[0], words});
  }
  return speeds;
}

// Hosts by families for runs on one host, and hosts by hosts for pairs. Many hosts have run with
// few of the others, so a row then holds its host's pairs, the slowest first. Larger sets have no
// map.
Grid GridOf(const FleetHealth& fleet, const PeerGroup& group) {
  Grid grid{.title = group.label, .unit = "%", .rows = HostsToDraw(fleet, group)};
  const bool of_pairs = group.placements.front().hosts.size() == 2;
  const bool by_speed = of_pairs && grid.rows.size() > kMostColumns;
  if (by_speed) grid.title += ": each host's pairs, slowest first";
  if (of_pairs && !by_speed) grid.columns = grid.rows;

  std::map<std::string, std::vector<Speed>> speeds = SpeedsByHost(group);
  for (std::size_t row = 0; row < grid.rows.size(); ++row) {
    std::vector<Speed>& own = speeds[grid.rows[row]];
    if (by_speed) std::ranges::stable_sort(own, {}, &Speed::share);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const std::string label = by_speed ? std::to_string(i + 1) : own[i].column;
      const auto column =
          static_cast<std::size_t>(std::ranges::find(grid.columns, label) - grid.columns.begin());
      if (column == kMostColumns) continue;
      if (column == grid.columns.size()) grid.columns.push_back(label);
      grid.cells.push_back({row, column, own[i].share * 100,
                            Format("{}, {}: {}", grid.rows[row], own[i].column, own[i].words)});
    }
  }
  return grid;
}

}  // namespace

void AddMaps(const FleetHealth& fleet, Document& document) {
  std::string text =
      "A cell is the slowest sweep. It is red for a crash, or a benchmark that failed or is "
      "missing. Point at it for its names and its value.";
  if (fleet.hosts.size() > kMostHostsDrawn) {
    text += Format(" A map has at most {} hosts, and prefers those with faults.", kMostHostsDrawn);
  }
  Section section{"Speed as a share of the median", {Paragraph{text}}};
  for (const PeerGroup& group : fleet.groups) {
    const Grid grid = GridOf(fleet, group);
    if (grid.cells.empty()) continue;
    for (Figure& figure : Draw(grid)) section.blocks.emplace_back(std::move(figure));
  }
  if (section.blocks.size() > 1) document.sections.push_back(std::move(section));
}

}  // namespace rankbench::compare
