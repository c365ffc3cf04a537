#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/commands/history/hosts.h"
#include "rankbench/tools/compare/commands/history/wording.h"

namespace rankbench::compare {

// All that starts at one run of a timeline.
struct Event {
  const Timeline* timeline = nullptr;
  std::size_t run = 0;
  std::size_t previous_run = std::numeric_limits<std::size_t>::max();
  std::set<std::size_t> failing;
  ChangesByTrack steps;
  // By their last run and the first after them.
  std::map<std::pair<std::size_t, std::size_t>, ChangesByTrack> episodes;
  ChangesByTrack standing_out;  // Only in the newest run.

  const Launch& launch() const { return *timeline->series().runs[run]; }
  const std::string& host() const { return timeline->series().label; }  // In a fleet.
};

// A benchmark that moved alike on some hosts.
struct Shift {
  std::size_t track = 0;
  std::string caution;  // Empty for a step that lasts. Otherwise it ends the sentence.
  TrackChange change;   // That of the median host, with the names of all.
};

// The events of a fleet that follow one upgrade, whenever each host got it, or else those of one
// night. Outside a fleet it is a single event.
struct Occasion {
  const History* history = nullptr;
  Upgrade upgrade;            // Its name is empty if there was none.
  std::vector<Event> events;  // Oldest first.

  std::vector<std::string> Hosts() const;           // Those with an event, in natural order.
  std::vector<std::string> HostsAtTheTime() const;  // Those that had begun, and not yet stopped.
  std::vector<Shift> Shifts() const;
};

// Newest first, whichever series they are of, since a short report keeps only its start.
std::vector<Occasion> OccasionsOf(const Histories& histories);

}  // namespace rankbench::compare
