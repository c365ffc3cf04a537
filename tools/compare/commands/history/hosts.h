#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/commands/history/across_hosts.h"

namespace rankbench::compare {

// What a host got, and how often it had got the same before.
using Upgrade = std::pair<std::string, std::size_t>;

// When each night of a fleet begins. Empty unless the runs are a fleet's.
std::vector<double> NightsOfFleet(const Launches& runs);

// A series over time. If the same hosts run night after night, it is a fleet, and each host is
// followed by itself. Hosts that a scheduler picks anew share one timeline.
class History {
 public:
  History(const Series& series, double threshold);
  History(const History&) = delete;  // The timelines point into it.
  History& operator=(const History&) = delete;

  const Series& series() const { return *series_; }
  bool is_fleet() const { return !hosts_.empty(); }

  // In a fleet, the label of a timeline's series is the host. All have the same tracks.
  const std::vector<Timeline>& timelines() const { return timelines_; }

  // The rest is for fleets.
  const std::vector<double>& nights() const { return nights_; }  // When each begins.
  std::size_t NightOf(const Launch& run) const;
  const Launch& RunOf(const HostRun& at) const { return *hosts_[at.host].runs[at.run]; }
  const std::map<Upgrade, std::vector<HostRun>>& upgrades() const { return upgrades_; }
  // They run no more, or are in another series now, as after the loss of a GPU.
  std::vector<const Series*> HostsThatLeft() const;

 private:
  void JudgeAcrossHosts(double threshold);
  std::map<std::size_t, std::size_t> UnexplainedStepsByNight(std::size_t track) const;
  std::vector<HostRun> FirstRunsOf(std::size_t night) const;

  const Series* series_;
  std::vector<double> nights_;
  std::vector<Series> hosts_;
  std::vector<Timeline> timelines_;
  std::map<Upgrade, std::vector<HostRun>> upgrades_;
};

using Histories = std::deque<History>;

}  // namespace rankbench::compare
