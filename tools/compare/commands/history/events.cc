#include "rankbench/tools/compare/commands/history/events.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <tuple>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

std::map<std::size_t, Event> EventsByRun(const Timeline& timeline) {
  std::map<std::size_t, Event> events;
  const auto event_at = [&](const auto& start) -> Event& {
    Event& event =
        events.try_emplace(start.first_run, Event{&timeline, start.first_run}).first->second;
    event.previous_run = std::min(event.previous_run, start.previous_run);
    return event;
  };
  for (std::size_t track = 0; track < timeline.changes().size(); ++track) {
    const auto& [steps, episodes, newest] = timeline.changes()[track];
    const Track& own = timeline.series().tracks[track];
    const auto speed = [&](double level, std::size_t run) {
      return SpeedAt(own, std::exp(level), {&own.results[run], 1});
    };
    const auto change_of = [&](const Step& step) {
      return TrackChange{step.Change(), speed(step.before, step.previous_run),
                         speed(step.after, step.first_run)};
    };
    for (const Step& step : steps) event_at(step).steps[track] = change_of(step);
    for (const Episode& episode : episodes) {
      event_at(episode.start).episodes[{episode.last_run, episode.next_run}][track] =
          change_of(episode.start);
    }
    if (newest) event_at(*newest).standing_out[track] = change_of(*newest);
  }
  for (const Outage& outage : timeline.outages()) event_at(outage).failing.insert(outage.track);
  return events;
}

void AddOccasionsOfFleet(const History& history, std::vector<Occasion>& all) {
  std::map<std::pair<std::size_t, std::size_t>, Upgrade> upgrades;  // By host and run.
  for (const auto& [upgrade, starts] : history.upgrades()) {
    for (const auto& [host, run] : starts) upgrades[{host, run}] = upgrade;
  }
  std::map<Upgrade, Occasion> occasions;  // Without an upgrade, the number is the night's.
  for (std::size_t host = 0; host < history.timelines().size(); ++host) {
    for (auto& [run, event] : EventsByRun(history.timelines()[host])) {
      Upgrade key = {"", history.NightOf(event.launch())};
      for (auto next = upgrades.upper_bound({host, event.previous_run});
           next != upgrades.upper_bound({host, run}); ++next) {
        key = next->second;
      }
      occasions.try_emplace(key, Occasion{&history, key})
          .first->second.events.push_back(std::move(event));
    }
  }
  for (auto& [key, occasion] : occasions) {
    std::ranges::stable_sort(occasion.events, {},
                             [](const Event& event) { return *event.launch().date; });
    all.push_back(std::move(occasion));
  }
}

// A host that moved over twice as far as the median one, and by 10% more, has a fault of its own.
void AddShifts(Shift shift, std::vector<TrackChange> hosts, std::vector<Shift>& shifts) {
  constexpr double kMuchMore = 0.1;
  const auto size = [](const TrackChange& each) { return std::abs(std::log1p(each.change)); };
  std::ranges::stable_sort(hosts, {}, size);
  while (!hosts.empty()) {
    const double median = size(hosts[(hosts.size() - 1) / 2]);
    const auto far =
        std::ranges::upper_bound(hosts, median + std::max(median, kMuchMore), {}, size);
    std::set<std::string, decltype(&NaturalLess)> names(&NaturalLess);
    for (auto each = hosts.begin(); each != far; ++each) names.insert(each->hosts.front());
    shift.change = hosts[static_cast<std::size_t>(far - hosts.begin() - 1) / 2];
    shift.change.hosts.assign(names.begin(), names.end());
    shifts.push_back(shift);
    hosts.erase(hosts.begin(), far);
  }
}

}  // namespace

std::vector<std::string> Occasion::Hosts() const {
  std::set<std::string, decltype(&NaturalLess)> names(&NaturalLess);
  for (const Event& event : events) names.insert(event.host());
  return {names.begin(), names.end()};
}

std::vector<std::string> Occasion::HostsAtTheTime() const {
  std::vector<std::string> names;
  for (const Timeline& timeline : history->timelines()) {
    const Series& host = timeline.series();
    if (history->NightOf(*host.runs.front()) <= history->NightOf(events.back().launch()) &&
        history->NightOf(*host.runs.back()) >= history->NightOf(events.front().launch())) {
      names.push_back(host.label);
    }
  }
  return names;
}

std::vector<Shift> Occasion::Shifts() const {
  std::map<std::tuple<std::string, std::size_t, bool>, std::vector<TrackChange>> alike;
  for (const Event& event : events) {
    const auto add = [&](const ChangesByTrack& changes, const std::string& caution) {
      for (const auto& [track, change] : changes) {
        alike[{caution, track, change.change > 0}].emplace_back(change).hosts = {event.host()};
      }
    };
    add(event.steps, "");
    add(event.standing_out, " in the newest run");
    for (const auto& [end, changes] : event.episodes) {
      const std::string cure = event.timeline->UpgradeBetween(end.first, end.second);
      add(changes, Format(" for an episode{}{}", cure.empty() ? "" : ", until ", Excerpt(cure)));
    }
  }
  std::vector<Shift> shifts;
  for (auto& [key, hosts] : alike) {
    AddShifts({.track = std::get<1>(key), .caution = std::get<0>(key)}, std::move(hosts), shifts);
  }
  return shifts;
}

std::vector<Occasion> OccasionsOf(const Histories& histories) {
  std::vector<Occasion> occasions;
  for (const History& history : histories) {
    if (history.is_fleet()) {
      AddOccasionsOfFleet(history, occasions);
      continue;
    }
    for (auto& [run, event] : EventsByRun(history.timelines().front())) {
      occasions.push_back({.history = &history, .events = {std::move(event)}});
    }
  }
  std::ranges::stable_sort(occasions, std::greater(), [](const Occasion& occasion) {
    return std::pair(*occasion.events.back().launch().date, occasion.events.back().run);
  });
  return occasions;
}

}  // namespace rankbench::compare
