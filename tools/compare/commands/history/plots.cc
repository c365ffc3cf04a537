#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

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

Axis RunAxis(const Launches& runs) {
  constexpr std::size_t kGaps = 4;
  constexpr double kFewDays = 4 * 24 * 3600;
  const bool show_hours = *runs.back()->date - *runs.front()->date < kFewDays;
  Axis axis{"runs in order of date (UTC)", Quantity::kPosition};
  const std::size_t gaps = std::clamp<std::size_t>(runs.size() - 1, 1, kGaps);
  for (std::size_t i = 0; i <= gaps; ++i) {
    const std::size_t run = i * (runs.size() - 1) / gaps;
    const std::string date = FormatDate(*runs[run]->date, show_hours ? "%m-%d %R" : "%F");
    axis.ticks.push_back({static_cast<double>(run), date});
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
      has_driver |= change.key == "driver_version" || change.key == "libcuda_version";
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

// Turns the times of a chart into the rate by which users know the benchmark, if it has one.
void ShowAsRate(const Track& track, LineChart& chart) {
  const Speed in_a_second = Speed::At(1, track.results, track.headline);
  if (!in_a_second.is_rate()) return;
  chart.y = {in_a_second.unit + in_a_second.kind, Quantity::kRate};
  for (Point& point : chart.curves.front().points) point.y = in_a_second.headline / point.y;
  for (Plateau& level : chart.levels) level.y = in_a_second.headline / level.y;
}

LineChart ChartOf(LineChart chart, const Series& series, std::size_t index,
                  const Changes& changes) {
  const std::vector<Step> starts = StartsOf(changes);
  const Track& track = series.tracks[index];
  const std::size_t runs = series.runs.size();
  const std::size_t stride = std::max(runs * series.tracks.size() / kMostDots, runs / 120) + 1;
  chart.headlines = Headlines(chart.events, starts);
  Curve& curve = chart.curves.emplace_back();
  for (std::size_t run = 0; run < runs; ++run) {
    Point point{.x = static_cast<double>(run), .y = Measured(track.results[run])};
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

}  // namespace

std::vector<Section> PlotTimeline(const Timeline& timeline, NameStyle style,
                                  std::string_view title_prefix) {
  constexpr std::size_t kMostWhenAllOpen = 20;
  const Series& series = timeline.series();
  const ShortNames names(series.tracks, style);
  LineChart frame{
      .x = RunAxis(series.runs), .y = {"time", Quantity::kSeconds}, .events = EventsOf(timeline)};
  const auto has_step = [&](std::size_t index) {
    return !StartsOf(timeline.changes()[index]).empty();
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
      LineChart chart = ChartOf(frame, series, index, timeline.changes()[index]);
      if (style == NameStyle::kShort) ShowAsRate(series.tracks[index], chart);
      Draw(std::move(chart), section.blocks);
    }
  }
  std::ranges::stable_sort(sections, {}, &Section::folded);
  return sections;
}

}  // namespace rankbench::compare
