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
#include <tuple>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/history/wording.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

std::vector<std::string> DescribeEach(const std::vector<ContextChange>& changes) {
  std::vector<std::string> texts;
  texts.reserve(changes.size());
  for (const ContextChange& change : changes) texts.push_back(change.Describe());
  return texts;
}

// Neighbouring sizes share a line if they fail on the same hosts.
List ListFailures(const Occasion& occasion, const ShortNames& names, std::size_t fleet) {
  const Series& series = occasion.history->series();
  std::map<std::size_t, std::vector<std::string>> hosts;
  std::map<std::size_t, std::string> notes;
  for (const Event& event : occasion.events) {
    for (const std::size_t track : event.failing) {
      hosts[track].push_back(event.host());
      const Row& row = *event.timeline->series().tracks[track].results[event.run];
      notes.try_emplace(track, Format("{}: {}", row.status == Status::kFailed ? "fails" : "skipped",
                                      Excerpt(row.note, 300)));
    }
  }
  std::map<std::vector<std::string>, int> keys;
  List list;
  for (const auto& stretch : FoldNeighbours(series.sweeps, [&](std::size_t track) {
         if (!hosts.contains(track)) return std::optional<int>();
         return std::optional(
             keys.try_emplace(hosts[track], static_cast<int>(keys.size())).first->second);
       })) {
    list.items.push_back(
        {(fleet == 0 ? "" : DescribeHosts(hosts[stretch.front()], fleet) + ": ") +
             names.Describe(series.tracks[stretch.front()].name, series.tracks[stretch.back()].name,
                            notes[stretch.front()]),
         Tone::kBad});
  }
  return list;
}

// What may not last is shown as unsure.
void Append(List more, bool lasts, List& list) {
  for (Item& item : more.items) {
    list.items.push_back({std::move(item.text), lasts ? item.tone : Tone::kUnsure});
  }
}

List ListChanges(const Occasion& occasion, const ShortNames& names) {
  const Event& event = occasion.events.front();
  const Series& series = event.timeline->series();
  List list = ListFailures(occasion, names, 0);
  Append(FoldChanges(series, names, event.steps), true, list);
  Append(FoldChanges(series, names, event.standing_out, " in this run"), false, list);
  for (const auto& [end, changes] : event.episodes) {
    const std::string cure =
        Join(DescribeEach(event.timeline->ChangesBetween(end.first, end.second)), "; ");
    const std::string suffix =
        Format(" for an episode of {}, until {}{}", Count(end.second - event.run, "run"),
               FormatDate(*series.runs[end.second]->date),
               cure.empty() ? "" : Format(" ({})", Excerpt(cure, 300)));
    Append(FoldChanges(series, names, changes, suffix), false, list);
  }
  return list;
}

// What lasts comes first, and of that what many hosts share.
List ListShifts(const Occasion& occasion, const ShortNames& names, std::size_t fleet) {
  std::map<std::tuple<std::string, std::vector<std::string>, std::size_t>, ChangesByTrack> groups;
  for (Shift& shift : occasion.Shifts()) {
    std::vector<std::string> named = shift.change.hosts;
    if (named.size() > kMostNamedHosts) named.clear();
    std::size_t turn = 0;  // One benchmark may have moved in several ways.
    while (groups[{shift.caution, named, turn}].contains(shift.track)) ++turn;
    groups[{shift.caution, named, turn}][shift.track] = std::move(shift.change);
  }
  List list = ListFailures(occasion, names, fleet);
  for (const auto& [key, changes] : groups) {
    const std::string& caution = std::get<0>(key);
    Append(FoldChanges(occasion.history->series(), names, changes, caution, fleet), caution.empty(),
           list);
  }
  return list;
}

std::string DescribeContext(const Occasion& occasion) {
  std::vector<std::string> causes;
  std::map<std::string, std::vector<std::string>> hosts;  // By cause.
  for (const Event& event : occasion.events) {
    for (const std::string& cause :
         DescribeEach(event.timeline->ChangesBetween(event.previous_run, event.run))) {
      if (hosts[cause].empty()) causes.push_back(cause);
      hosts[cause].push_back(event.host());
    }
  }
  for (std::string& cause : causes) {
    const std::vector<std::string>& on = hosts[cause];
    if (on.size() == occasion.events.size()) continue;
    cause += Format(" on {}", on.size() == 1 ? Excerpt(on.front()) : Count(on.size(), "host"));
  }
  if (!causes.empty()) return "Context: " + Excerpt(Join(causes, "; "), 4000);
  const std::set<std::string>& unheeded = occasion.events.front().timeline->routine_keys();
  if (unheeded.empty()) return "Nothing changed in the context.";
  return Format("Nothing changed in the context, apart from keys that change on most runs ({}).",
                Excerpt(Join(std::vector(unheeded.begin(), unheeded.end()), ", ")));
}

// A host that is not among those that changed may be immune, or may not have the upgrade.
std::string DescribeRollOut(const Occasion& occasion) {
  const History& history = *occasion.history;
  std::set<std::string> upgraded;
  std::vector<double> dates;
  for (const HostRun& start : history.upgrades().at(occasion.upgrade)) {
    upgraded.insert(history.timelines()[start.host].series().label);
    dates.push_back(*history.RunOf(start).date);
  }
  std::vector<std::string> others = occasion.HostsAtTheTime();
  std::erase_if(others, [&](const std::string& host) { return upgraded.contains(host); });
  const std::string first = FormatDate(std::ranges::min(dates), "%F");
  const std::string last = FormatDate(std::ranges::max(dates), "%F");
  return Format("{} got it {}.{}", Count(upgraded.size(), "host"),
                first == last ? "on " + first : Format("from {} to {}", first, last),
                others.empty() ? "" : Format(" Not {}.", Excerpt(Join(others, ", "), 300)));
}

std::string HeadingOf(const Occasion& occasion, bool name_series) {
  const Event& event = occasion.events.front();
  const std::string run = DescribeRun(event.launch());
  const bool stands_out = occasion.events.size() == 1 && !event.standing_out.empty();
  if (!occasion.history->is_fleet()) {
    if (!stands_out) return "From " + run;
    return Format("The newest run{} stands out: {}", name_series ? " of a series" : "", run);
  }
  if (stands_out) return Format("The newest run of {} stands out: {}", Excerpt(event.host()), run);
  const std::string hosts = DescribeHosts(occasion.Hosts(), occasion.HostsAtTheTime().size());
  const std::string& upgrade = occasion.upgrade.first;
  const std::string when =
      upgrade.empty() ? "From " + FormatDate(*event.launch().date) : "After " + Excerpt(upgrade);
  return Format("{}, {}{}", when, hosts,
                occasion.events.size() == 1 ? ": " + event.launch().path : "");
}

Section SectionOf(const Occasion& occasion, const ShortNames& names, bool name_series) {
  Section section{HeadingOf(occasion, name_series)};
  if (name_series) {
    section.blocks.emplace_back(Paragraph{"Series: " + occasion.history->series().label});
  }
  section.blocks.emplace_back(Paragraph{DescribeContext(occasion)});
  if (!occasion.upgrade.first.empty()) {
    section.blocks.emplace_back(Paragraph{DescribeRollOut(occasion)});
  }
  section.blocks.emplace_back(occasion.events.size() == 1
                                  ? ListChanges(occasion, names)
                                  : ListShifts(occasion, names, occasion.HostsAtTheTime().size()));
  if (std::ranges::any_of(occasion.events,
                          [](const Event& event) { return !event.standing_out.empty(); })) {
    section.blocks.emplace_back(Paragraph{"It is too early to tell a step from a bad night."});
  }
  return section;
}

std::string DescribeFollowing(const History& history) {
  constexpr std::size_t kFewestRuns = 4;
  const auto short_ones = static_cast<std::size_t>(std::ranges::count_if(
      history.timelines(),
      [](const Timeline& timeline) { return timeline.series().runs.size() < kFewestRuns; }));
  if (!history.is_fleet()) {
    return short_ones > 0 ? " Finding a step takes four runs; --by compares fewer." : "";
  }
  return Format(" Each of its {} hosts is followed by itself.{}", history.timelines().size(),
                short_ones > 0
                    ? Format(" Finding a step takes four runs, which {} of them lack.", short_ones)
                    : "");
}

// The series that ran last comes first.
Section ListSeries(const Histories& histories) {
  std::vector<const History*> all;
  all.reserve(histories.size());
  for (const History& history : histories) all.push_back(&history);
  std::ranges::stable_sort(all, std::greater(), [](const History* history) {
    return *history->series().runs.back()->date;
  });
  List list;
  for (const History* history : all) {
    list.items.push_back({Format("{}: {}.{}", history->series().label,
                                 DescribeSeries(history->series()), DescribeFollowing(*history))});
    std::vector<std::string> gone;
    for (const Series* host : history->HostsThatLeft()) {
      gone.push_back(
          Format("{} after {}", Excerpt(host->label), FormatDate(*host->runs.back()->date, "%F")));
    }
    if (gone.empty()) continue;
    list.items.push_back({Format("Left this series, for another or by not running: {}.",
                                 Excerpt(Join(gone, ", "), 1000)),
                          Tone::kBad});
  }
  return {"Series", {std::move(list)}};
}

std::string TitleOf(const Histories& histories, const std::vector<Occasion>& occasions) {
  std::size_t runs = 0;
  std::size_t timelines = 0;
  std::size_t gone = 0;
  for (const History& history : histories) {
    runs += history.series().runs.size();
    timelines += history.timelines().size();
    gone += history.HostsThatLeft().size();
  }
  std::size_t lasting = 0;
  std::size_t passing = 0;
  std::size_t standing_out = 0;
  for (const Occasion& occasion : occasions) {
    bool lasts = false;
    std::size_t episodes = 0;
    for (const Event& event : occasion.events) {
      lasts |= !event.steps.empty() || !event.failing.empty();
      episodes = std::max(episodes, event.episodes.size());
      standing_out += event.standing_out.empty() ? 0 : 1;
    }
    lasting += lasts ? 1 : 0;
    passing += episodes;
  }
  const bool has_fleet = timelines > histories.size();
  const std::string steps =
      has_fleet ? Count(lasting, "change") : "changes at " + Count(lasting, "run");
  std::string title =
      Format("History of {}: {}", Count(runs, "run"), lasting == 0 ? "no steps" : steps);
  if (passing > 0) title += "; " + Count(passing, "episode");
  if (gone > 0) title += Format("; {} left", Count(gone, "host"));
  if (standing_out > 0) {
    title += "; the newest run stands out";
    if (has_fleet) {
      title += Format(" on {}", Count(standing_out, "host"));
    } else if (timelines > 1) {
      title += Format(" in {} of {} series", standing_out, timelines);
    }
  }
  return title;
}

}  // namespace

Document ReportHistory(const Histories& histories, const Notices& notices, Medium medium,
                       NameStyle style) {
  const std::vector<Occasion> occasions = OccasionsOf(histories);
  const bool several = histories.size() > 1;
  Document document{.title = TitleOf(histories, occasions), .sections = {ListSeries(histories)}};
  std::map<const History*, ShortNames> names;
  std::string legend;
  for (const Occasion& occasion : occasions) {
    const ShortNames& own =
        names.try_emplace(occasion.history, occasion.history->series().tracks, style).first->second;
    document.sections.push_back(SectionOf(occasion, own, several));
    if (legend.empty()) legend = own.Legend();
  }
  if (!legend.empty()) document.sections.front().blocks.emplace_back(Paragraph{legend});
  LeadWithNotices(notices, document);
  if (medium != Medium::kHtml) return document;
  for (const History& history : histories) {
    std::ranges::move(
        PlotHistory(history, occasions, style, several ? history.series().label + ": " : ""),
        std::back_inserter(document.sections));
  }
  return document;
}

}  // namespace rankbench::compare
