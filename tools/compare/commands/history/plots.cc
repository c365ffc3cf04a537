#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <span>
#include <string>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/history/report.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/rate.h"
#include "rankbench/tools/compare/plot/chapters.h"
#include "rankbench/tools/compare/plot/line_chart.h"

namespace rankbench::compare {
namespace {

// Every run is on the line. Beyond this many on a page, only some show their value on hover.
constexpr std::size_t kMostDots = 30'000;
constexpr std::size_t kMostEvents = 24;

Axis DateAxis(std::string title, const std::vector<double>& dates) {
  constexpr std::size_t kGaps = 4;
  constexpr double kFewDays = 4 * 24 * 3600;
  const bool show_hours = dates.back() - dates.front() < kFewDays;
  Axis axis{std::move(title), Quantity::kPosition};
  const std::size_t gaps = std::clamp<std::size_t>(dates.size() - 1, 1, kGaps);
  for (std::size_t i = 0; i <= gaps; ++i) {
    const std::size_t at = i * (dates.size() - 1) / gaps;
    axis.ticks.push_back(
        {static_cast<double>(at), FormatDate(dates[at], show_hours ? "%m-%d %R" : "%F")});
  }
  return axis;
}

// The changes of driver and libraries. If they are too many, those of the driver are kept first.
std::vector<Tick> EventsOf(const Timeline& timeline) {
  std::vector<Tick> events;
  std::vector<Tick> of_driver;
  for (std::size_t run = 1; run < timeline.series().runs.size(); ++run) {
    std::vector<std::string> changes;
    bool has_driver = false;
    for (const ContextChange& change : timeline.ChangesBetween(run - 1, run)) {
      if (change.key.ends_with("_version") || change.key == "kernel") {
        changes.push_back(change.Describe());
      }
      has_driver |= NamesDriver(change.key);
    }
    if (changes.empty()) continue;
    (has_driver ? of_driver : events)
        .push_back({static_cast<double>(run) - 0.5, Join(changes, "; ")});
  }
  events.insert(events.end(), of_driver.begin(), of_driver.end());
  if (events.size() > kMostEvents) events.erase(events.begin(), events.end() - kMostEvents);
  std::ranges::sort(events, {}, &Tick::value);
  return events;
}

// The events at which the benchmark steps or, if it has no step, the latest.
std::vector<Tick> Headlines(std::vector<Tick> events, std::span<const Step> steps) {
  constexpr std::ptrdiff_t kMost = 3;
  std::erase_if(events, [&](const Tick& event) {
    return !steps.empty() && std::ranges::none_of(steps, [&](const Step& step) {
      return static_cast<double>(step.previous_run) < event.value &&
             event.value < static_cast<double>(step.first_run);
    });
  });
  return {events.end() - std::min(std::ssize(events), kMost), events.end()};
}

// The lasting steps, the starts of episodes, and a newest run that stands out.
std::vector<Step> StartsOf(const Changes& changes) {
  std::vector<Step> starts = changes.steps;
  for (const Episode& episode : changes.episodes) starts.push_back(episode.start);
  if (changes.newest) starts.push_back(*changes.newest);
  return starts;
}

// Turns the times of a chart into the rate by which users know the benchmark, if it has one. A
// counter that stands for the time stays as it is.
void SetUnit(const Track& track, NameStyle style, LineChart& chart) {
  if (const CounterInfo* counter = JudgedCounter(track)) {
    chart.y = {Format("{} {}", counter->unit, counter->title), Quantity::kRate};
    return;
  }
  const Speed in_a_second = Speed::At(1, track.results, track.headline);
  if (style != NameStyle::kShort || !in_a_second.is_rate()) return;
  chart.y = {in_a_second.unit + in_a_second.kind, Quantity::kRate};
  const double work = in_a_second.headline;
  for (Curve& curve : chart.curves) {
    for (Point& point : curve.points) {
      point.y = work / point.y;
      point.low = work / std::exchange(point.high, work / point.low);
    }
  }
  for (Plateau& level : chart.levels) level.y = work / level.y;
}

LineChart ChartOf(LineChart chart, const Series& series, std::size_t index,
                  const Changes& changes) {
  const std::vector<Step> starts = StartsOf(changes);
  const Track& track = series.tracks[index];
  const std::size_t runs = series.runs.size();
  const std::size_t stride = std::max(runs * series.tracks.size() / kMostDots, runs / 120) + 1;
  std::vector<Step> edges = starts;
  for (const Episode& episode : changes.episodes) {
    edges.push_back({episode.last_run, episode.next_run});
  }
  chart.headlines = Headlines(chart.events, edges);
  Curve& curve = chart.curves.emplace_back();
  for (std::size_t run = 0; run < runs; ++run) {
    Point point{.x = static_cast<double>(run),
                .y = Measured(track.results[run], FollowedOf(track))};
    if (std::isnan(point.y)) continue;
    point.has_dot =
        (runs - 1 - run) % stride == 0 || std::ranges::count(starts, run, &Step::first_run) > 0;
    if (point.has_dot) {
      point.where = Format("{}, {}", FormatDate(*series.runs[run]->date),
                           std::filesystem::path(series.runs[run]->path).filename().string());
    }
    curve.points.push_back(std::move(point));
  }
  for (const Step& step : changes.steps) {
    if (chart.levels.empty()) {
      chart.levels.push_back({curve.points.front().x, 0, std::exp(step.before)});
    }
    chart.levels.back().to_x = static_cast<double>(step.previous_run);
    chart.levels.push_back(
        {static_cast<double>(step.first_run), curve.points.back().x, std::exp(step.after)});
  }
  for (const Episode& episode : changes.episodes) {
    chart.levels.push_back({static_cast<double>(episode.start.first_run),
                            static_cast<double>(episode.last_run), std::exp(episode.start.after)});
  }
  return chart;
}

// Each upgrade, before the first night on which a host had it.
std::vector<Tick> UpgradesOf(const History& history) {
  std::vector<Tick> events;
  for (const auto& [upgrade, starts] : history.upgrades()) {
    std::size_t first = history.nights().size();
    for (const HostRun& start : starts) {
      first = std::min(first, history.NightOf(history.RunOf(start)));
    }
    events.push_back({std::max(0.0, static_cast<double>(first) - 0.5),
                      Format("{}, {}", upgrade.first, Count(starts.size(), "host"))});
  }
  std::ranges::sort(events, {}, &Tick::value);
  if (events.size() > kMostEvents) events.erase(events.begin(), events.end() - kMostEvents);
  return events;
}

// By track, the hosts that get a line of their own: those that the report names, newest first.
std::vector<std::vector<std::string>> NamedHosts(const History& history,
                                                 const std::vector<Occasion>& occasions) {
  constexpr std::size_t kMostLines = 5;
  std::vector<std::vector<std::string>> named(history.series().tracks.size());
  for (const bool lasting : {true, false}) {
    for (const Occasion& occasion : occasions) {
      if (occasion.history != &history) continue;
      for (const Shift& shift : occasion.Shifts()) {
        if (shift.caution.empty() != lasting || shift.change.hosts.size() > kMostNamedHosts) {
          continue;
        }
        std::vector<std::string>& hosts = named[shift.track];
        std::ranges::copy_if(shift.change.hosts, std::back_inserter(hosts), [&](const auto& host) {
          return hosts.size() < kMostLines && std::ranges::count(hosts, host) == 0;
        });
      }
    }
  }
  return named;
}

// The `named` hosts, and the median and the range of the others.
LineChart ChartOfFleet(LineChart chart, const History& history, std::size_t index,
                       const std::vector<std::string>& named) {
  const std::vector<double>& nights = history.nights();
  const std::size_t stride = nights.size() * history.series().tracks.size() / kMostDots + 1;
  const auto curve_of = [&](std::string label, const Matrix& by_night) {
    Curve curve{std::move(label)};
    for (std::size_t night = 0; night < nights.size(); ++night) {
      const std::vector<double> values = Present(by_night[night]);
      if (values.empty()) continue;
      const auto [low, high] = std::ranges::minmax(values);
      curve.points.push_back({static_cast<double>(night), Median(values), low, high,
                              FormatDate(nights[night]), night % stride == 0});
    }
    return curve;
  };
  chart.headlines = Headlines(chart.events, {});
  chart.curves.emplace_back();
  Matrix others(nights.size());
  for (const Timeline& timeline : history.timelines()) {
    const Series& host = timeline.series();
    const bool is_named = std::ranges::count(named, host.label) > 0;
    Matrix own(is_named ? nights.size() : 0);
    const Track& track = host.tracks[index];
    for (std::size_t run = 0; run < host.runs.size(); ++run) {
      (is_named ? own : others)[history.NightOf(*host.runs[run])].push_back(
          Measured(track.results[run], FollowedOf(track)));
    }
    if (is_named) chart.curves.push_back(curve_of(Excerpt(host.label, 40), own));
  }
  const std::size_t rest = history.timelines().size() - named.size();
  chart.curves.front() = curve_of("median and range of " + Count(rest, "host"), others);
  return chart;
}

LineChart FrameOf(const History& history) {
  const Axis time{"time", Quantity::kSeconds};
  if (history.is_fleet()) {
    return {
        .x = DateAxis("date (UTC)", history.nights()), .y = time, .events = UpgradesOf(history)};
  }
  std::vector<double> dates;
  dates.reserve(history.series().runs.size());
  for (const Launch* run : history.series().runs) dates.push_back(*run->date);
  return {.x = DateAxis("runs in order of date (UTC)", dates),
          .y = time,
          .events = EventsOf(history.timelines().front())};
}

}  // namespace

std::vector<Section> PlotHistory(const History& history, const std::vector<Occasion>& occasions,
                                 NameStyle style, std::string_view title_prefix) {
  constexpr std::size_t kMostWhenAllOpen = 20;
  const Series& series = history.series();
  const ShortNames names(series.tracks, style);
  LineChart frame = FrameOf(history);
  const auto named =
      history.is_fleet() ? NamedHosts(history, occasions) : std::vector<std::vector<std::string>>();
  const auto has_step = [&](std::size_t index) {
    return std::ranges::any_of(history.timelines(), [&](const Timeline& timeline) {
      return !StartsOf(timeline.changes()[index]).empty();
    });
  };

  std::vector<Section> sections;
  for (const Chapter& chapter :
       MakeChapters(series.sweeps, [&](std::size_t i) { return series.tracks[i].name; })) {
    std::vector<std::size_t> indices;
    for (const auto& sweep : chapter.sweeps) {
      indices.insert(indices.end(), sweep.begin(), sweep.end());
    }
    std::ranges::stable_partition(indices, has_step);
    Section& section = sections.emplace_back(
        Section{.title = std::string(title_prefix) + chapter.title,
                .folded = !has_step(indices.front()) && series.tracks.size() > kMostWhenAllOpen});
    for (const std::size_t index : indices) {
      frame.title = names.Of(series.tracks[index].name);
      LineChart chart = history.is_fleet() ? ChartOfFleet(frame, history, index, named[index])
                                           : ChartOf(frame, series, index,
                                                     history.timelines().front().changes()[index]);
      SetUnit(series.tracks[index], style, chart);
      Draw(std::move(chart), section.blocks);
    }
  }
  std::ranges::stable_sort(sections, {}, &Section::folded);
  return sections;
}

}  // namespace rankbench::compare
