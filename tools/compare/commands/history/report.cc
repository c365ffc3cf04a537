#include "rankbench/tools/compare/commands/history/report.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/history/wording.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// All that starts at one run of a series.
struct Event {
  const Timeline* timeline = nullptr;
  std::size_t run = 0;
  std::size_t previous_run = std::numeric_limits<std::size_t>::max();
  std::set<std::size_t> failing;
  ChangesByTrack steps;
  std::map<std::size_t, ChangesByTrack> episodes;  // By the first run after them.
  ChangesByTrack standing_out;                     // Only in the newest run.

  const Launch& launch() const { return *timeline->series().runs[run]; }
};

void AddEventsOf(const Timeline& timeline, std::vector<Event>& all) {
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
      return Speed::At(std::exp(level), {&own.results[run], 1}, own.headline);
    };
    const auto change_of = [&](const Step& step) {
      return TrackChange{step.Change(), speed(step.before, step.previous_run),
                         speed(step.after, step.first_run)};
    };
    for (const Step& step : steps) event_at(step).steps[track] = change_of(step);
    for (const Episode& episode : episodes) {
      event_at(episode.start).episodes[episode.next_run][track] = change_of(episode.start);
    }
    if (newest) event_at(*newest).standing_out[track] = change_of(*newest);
  }
  for (const Outage& outage : timeline.outages()) event_at(outage).failing.insert(outage.track);
  for (auto& [run, event] : events) all.push_back(std::move(event));
}

// Newest first, whichever series they are of, since a short report keeps only its start.
std::vector<Event> EventsOf(const std::vector<Timeline>& timelines) {
  std::vector<Event> events;
  for (const Timeline& timeline : timelines) AddEventsOf(timeline, events);
  std::ranges::stable_sort(events, std::greater(), [](const Event& event) {
    return std::pair(*event.launch().date, event.run);
  });
  return events;
}

List ListChanges(const Event& event, const ShortNames& names) {
  const Series& series = event.timeline->series();
  List list;
  for (const auto& stretch : FoldNeighbours(series.sweeps, [&](std::size_t track) {
         return event.failing.contains(track) ? std::optional(0) : std::nullopt;
       })) {
    const Track& first = series.tracks[stretch.front()];
    list.items.push_back({names.Describe(first.name, series.tracks[stretch.back()].name,
                                         "fails: " + Excerpt(first.results[event.run]->note, 300)),
                          Tone::kBad});
  }
  std::ranges::move(FoldChanges(series, names, event.steps).items, std::back_inserter(list.items));
  const auto add_unsure = [&](const ChangesByTrack& changes, std::string_view suffix) {
    for (Item& item : FoldChanges(series, names, changes, suffix).items) {
      list.items.push_back({std::move(item.text), Tone::kUnsure});
    }
  };
  add_unsure(event.standing_out, " in this run");
  for (const auto& [next_run, changes] : event.episodes) {
    add_unsure(changes,
               Format(" for an episode of {}, until {}", Count(next_run - event.run, "run"),
                      FormatDate(*series.runs[next_run]->date)));
  }
  return list;
}

std::string DescribeContext(const Event& event) {
  std::vector<std::string> causes;
  for (const ContextChange& change :
       event.timeline->ChangesBetween(event.previous_run, event.run)) {
    causes.push_back(change.Describe());
  }
  if (!causes.empty()) return "Context: " + Join(causes, "; ");
  const std::set<std::string>& unheeded = event.timeline->routine_keys();
  if (unheeded.empty()) return "Nothing changed in the context.";
  return Format("Nothing changed in the context, apart from keys that change on most runs ({}).",
                Excerpt(Join(std::vector(unheeded.begin(), unheeded.end()), ", ")));
}

Section SectionOf(const Event& event, const ShortNames& names, bool name_series) {
  const bool stands_out = !event.standing_out.empty();
  const std::string lead =
      stands_out ? Format("The newest run{} stands out:", name_series ? " of a series" : "")
                 : "From";
  Section section{Format("{} {}", lead, DescribeRun(event.launch()))};
  if (name_series) {
    section.blocks.emplace_back(Paragraph{"Series: " + event.timeline->series().label});
  }
  section.blocks.emplace_back(Paragraph{DescribeContext(event)});
  section.blocks.emplace_back(ListChanges(event, names));
  if (stands_out) {
    section.blocks.emplace_back(Paragraph{"It is too early to tell a step from a bad night."});
  }
  return section;
}

// The series that ran last comes first.
Section ListSeries(const std::vector<Timeline>& timelines) {
  std::vector<const Series*> all;
  all.reserve(timelines.size());
  for (const Timeline& timeline : timelines) all.push_back(&timeline.series());
  std::ranges::stable_sort(all, std::greater(),
                           [](const Series* series) { return *series->runs.back()->date; });
  List list;
  for (const Series* series : all) {
    list.items.push_back({Format(
        "{}: {}.{}", series->label, DescribeSeries(*series),
        series->runs.size() < 4 ? " Finding a step takes four runs; --by compares fewer." : "")});
  }
  return {"Series", {std::move(list)}};
}

std::string TitleOf(const std::vector<Timeline>& timelines, const std::vector<Event>& events) {
  std::size_t runs = 0;
  for (const Timeline& timeline : timelines) runs += timeline.series().runs.size();
  std::size_t lasting = 0;
  std::size_t passing = 0;
  std::size_t standing_out = 0;
  for (const Event& event : events) {
    lasting += event.steps.empty() && event.failing.empty() ? 0 : 1;
    passing += event.episodes.size();
    standing_out += event.standing_out.empty() ? 0 : 1;
  }
  std::string title = Format("History of {}: {}", Count(runs, "run"),
                             lasting == 0 ? "no steps" : "changes at " + Count(lasting, "run"));
  if (passing > 0) title += "; " + Count(passing, "episode");
  if (standing_out > 0) {
    title += "; the newest run stands out";
    if (timelines.size() > 1) {
      title += Format(" in {} of {} series", standing_out, timelines.size());
    }
  }
  return title;
}

}  // namespace

Document ReportHistory(const std::vector<Timeline>& timelines, const Notices& notices,
                       Medium medium, NameStyle style) {
  const std::vector<Event> events = EventsOf(timelines);
  const bool several = timelines.size() > 1;
  Document document{.title = TitleOf(timelines, events), .sections = {ListSeries(timelines)}};
  std::map<const Timeline*, ShortNames> names;
  std::string legend;
  for (const Event& event : events) {
    const ShortNames& own =
        names.try_emplace(event.timeline, event.timeline->series().tracks, style).first->second;
    document.sections.push_back(SectionOf(event, own, several));
    if (legend.empty()) legend = own.Legend();
  }
  if (!legend.empty()) document.sections.front().blocks.emplace_back(Paragraph{legend});
  LeadWithNotices(notices, document);
  if (medium != Medium::kHtml) return document;
  for (const Timeline& timeline : timelines) {
    std::ranges::move(PlotTimeline(timeline, style, several ? timeline.series().label + ": " : ""),
                      std::back_inserter(document.sections));
  }
  return document;
}

}  // namespace rankbench::compare
