#include "rankbench/tools/compare/commands/show/plots.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/line_rates.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/table.h"
#include "rankbench/tools/compare/plot/bar_chart.h"
#include "rankbench/tools/compare/plot/heat_map.h"
#include "rankbench/tools/compare/plot/line_chart.h"

namespace rankbench::compare {
namespace {

using Results = std::vector<const Row*>;

struct Metric {
  std::string counter;
  std::string title;
  Axis axis;
  double factor = 1;  // From the counter's unit to that of the axis.
  std::function<double(const Name&)> limit_of = [](const Name& /*row*/) { return kAbsent; };

  double Of(const Row* result) const { return Measured(result, counter) * factor; }
  bool IsIn(const Row* result) const { return !std::isnan(Of(result)); }
};
using Metrics = std::vector<Metric>;

Metric TimeMetric() { return {std::string(kRealTime), "Time", {"time", Quantity::kSeconds}}; }

Metric MetricOf(const CounterInfo& counter, const Launch& launch) {
  const auto* time = std::ranges::find(kTimeUnits, counter.unit, &TimeUnit::name);
  if (time != kTimeUnits.end()) {
    return {counter.name, counter.title, {"time", Quantity::kSeconds}, 1 / time->per_second};
  }
  const auto limit_of = [&launch, counter](const Name& row) {
    const auto limit =
        LimitOf(row, launch.Describe(row.family()).Counter(counter.name), launch.context);
    return limit && limit->value ? *limit->value : kAbsent;
  };
  return {counter.name,
          counter.title,
          {counter.unit.empty() ? counter.title : counter.unit},
          1,
          limit_of};
}

// The headline counters that `results` have, less those that only repeat another's values. Without
// any, Google Benchmark's own rate stands in.
Metrics HeadlinesOf(const Launch& launch, const Results& results) {
  Metrics headlines;
  const auto add = [&](const Metric& metric) {
    const auto has_own_value = [&](const Row* result) {
      return metric.IsIn(result) && std::ranges::none_of(headlines, [&](const Metric& earlier) {
               return earlier.Of(result) == metric.Of(result);
             });
    };
    if (std::ranges::any_of(results, has_own_value)) headlines.push_back(metric);
  };
  std::set<std::string_view> families;
  for (const Row* result : results) families.insert(result->name.family());
  for (const std::string_view name : families) {
    const FamilyInfo family = launch.Describe(name);
    for (const CounterInfo& counter : family.counters) {
      if (counter.headline) add(MetricOf(family.Counter(counter.name), launch));
    }
  }
  if (headlines.empty()) add({"bytes_per_second", "Bandwidth", {"GB/s"}, 1e-9});
  return headlines;
}

// The parts of a name that label a curve or a bar, with "4 KiB" for a size.
using Label = std::vector<std::string>;

Label LabelOf(const Name& name) {
  Label label = {name.family()};
  label.insert(label.end(), name.variants().begin(), name.variants().end());
  for (const auto& [key, value] : name.parameters()) {
    const auto bytes = key == "bytes" ? name.Number(key) : std::nullopt;
    label.push_back(bytes ? FormatBytes(*bytes) : Format("{}:{}", key, value));
  }
  return label;
}

// The results of a curve by their place on the horizontal axis.
using CurveResults = std::multimap<std::size_t, const Row*>;
using Curves = std::vector<CurveResults>;

// Their names differ only in that place, so this leaves it out.
Label LabelOf(const CurveResults& results) {
  const Label first = LabelOf(results.begin()->second->name);
  const Label last = LabelOf(results.rbegin()->second->name);
  Label same;
  for (std::size_t i = 0; i < std::min(first.size(), last.size()); ++i) {
    if (first[i] == last[i]) same.push_back(first[i]);
  }
  return same;
}

// Gives each of `entries` what is particular to its label. What all share goes into the title.
template <typename Entry>
std::string Titled(std::string_view title, std::vector<Label> labels, std::vector<Entry>& entries) {
  const auto has = [](const Label& label, const std::string& part) {
    return std::ranges::count(label, part) > 0;
  };
  Label shared = labels.empty() ? Label() : labels.front();
  for (const Label& label : labels) {
    std::erase_if(shared, [&](const std::string& part) { return !has(label, part); });
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    std::erase_if(labels[i], [&](const std::string& part) { return has(shared, part); });
    entries[i].label = labels[i].empty() && labels.size() > 1 ? "plain" : Join(labels[i], "/");
  }
  return shared.empty() ? std::string(title) : Format("{}: {}", title, Join(shared, "/"));
}

void DrawCurves(const Metric& metric, const Axis& x, const Curves& curves,
                std::vector<Block>& blocks) {
  LineChart chart{.x = x, .y = metric.axis};
  std::vector<Label> labels;
  for (const CurveResults& results : curves) {
    if (std::ranges::none_of(results, [&](const auto& at) { return metric.IsIn(at.second); })) {
      continue;
    }
    const double limit = metric.limit_of(results.begin()->second->name);
    if (!std::isnan(limit) && std::ranges::count(chart.limits, limit, &Tick::value) == 0) {
      chart.limits.push_back({limit, "the hardware's limit: " + FormatNumber(limit)});
    }
    labels.push_back(LabelOf(results));
    Curve& curve = chart.curves.emplace_back();
    for (const auto& [place, result] : results) {
      const auto own = result->counter_spreads.find(metric.counter);
      const double spread = own == result->counter_spreads.end() ? result->spread : own->second;
      const double value = metric.Of(result);
      curve.points.push_back(
          {static_cast<double>(place), value, value / (1 + spread), value * (1 + spread)});
    }
  }
  chart.title = Titled(metric.title, std::move(labels), chart.curves);
  Draw(std::move(chart), blocks);
}

void DrawRows(BarChart chart, const Results& results, std::span<const Metric> metrics,
              std::vector<Block>& blocks) {
  std::vector<Label> labels;
  for (const Row* result : results) {
    if (!metrics.front().IsIn(result)) continue;
    BarRow& row = chart.rows.emplace_back(BarRow{.limit = metrics.front().limit_of(result->name)});
    labels.push_back(LabelOf(result->name));
    for (const Metric& metric : metrics) row.pieces.push_back({metric.Of(result)});
  }
  if (metrics.size() > 1) {
    for (const Metric& metric : metrics) chart.legend.emplace_back(metric.title);
  }
  chart.title = Titled(chart.title, std::move(labels), chart.rows);
  Draw(std::move(chart), blocks);
}

// The curves of two points or more along the parameter `key`. The axis is logarithmic, so it has no
// place for 0.
Curves CurvesAlong(const std::string& key, const Results& results) {
  std::map<std::string, CurveResults> by_sweep;
  for (const Row* result : results) {
    const SweepPoint point = SweepPoint::Along(result->name, key);
    if (point.size > 0U) by_sweep[point.sweep].emplace(*point.size, result);
  }
  Curves curves;
  for (auto& [sweep, points] : by_sweep) {
    if (points.size() > 1) curves.push_back(std::move(points));
  }
  return curves;
}

// Draws the results along the numeric parameter that puts them on the longest curves, or in a
// family about scaling along the ranks. Returns those that are on no curve.
Results PlotAlongParameter(Results results, Metrics metrics, bool is_scaling,
                           std::vector<Block>& blocks) {
  std::set<std::string> keys;
  for (const Row* result : results) {
    for (const auto& [key, value] : result->name.parameters()) {
      if (!is_scaling || key == "ranks") keys.insert(key);
    }
  }
  Axis axis{.quantity = Quantity::kCount};
  Curves best;
  std::size_t most_segments = 0;
  for (const std::string& key : keys) {
    Curves curves = CurvesAlong(key, results);
    std::size_t segments = 0;
    for (const CurveResults& points : curves) segments += points.size() - 1;
    if (segments <= most_segments) continue;
    most_segments = segments;
    axis.title = key;
    best = std::move(curves);
  }
  if (metrics.empty()) metrics.push_back(TimeMetric());
  metrics.push_back({"scaling_efficiency", "Scaling efficiency", {"efficiency", Quantity::kShare}});
  for (const Metric& metric : metrics) DrawCurves(metric, axis, best, blocks);

  std::set<const Row*> drawn;
  for (const CurveResults& points : best) {
    for (const auto& [place, result] : points) drawn.insert(result);
  }
  std::erase_if(results, [&](const Row* result) { return drawn.contains(result); });
  return results;
}

// A bar for each headline counter, and the time of the results that have none.
void PlotBars(Results results, const Metrics& headlines, std::vector<Block>& blocks) {
  const auto draw = [&](const Metric& metric) {
    const bool is_logarithmic = metric.axis.quantity == Quantity::kSeconds;
    DrawRows({.title = metric.title, .axis = metric.axis, .as_dots = is_logarithmic}, results,
             {&metric, 1}, blocks);
  };
  for (const Metric& metric : headlines) draw(metric);
  std::erase_if(results, [&](const Row* result) {
    return std::ranges::any_of(headlines,
                               [&](const Metric& metric) { return metric.IsIn(result); });
  });
  draw(TimeMetric());
}

// The percentiles of single operations, and the phases of a training step.
void PlotTimesWithin(const Results& results, const FamilyInfo& family, std::vector<Block>& blocks) {
  const auto milliseconds = [](std::string counter, std::string title) {
    return Metric{std::move(counter), std::move(title), {}, 1e-3};
  };
  DrawRows({.title = "Percentiles", .axis = {"time", Quantity::kSeconds}, .as_dots = true}, results,
           std::array{milliseconds("p50_ms", "p50"), milliseconds("p75_ms", "p75"),
                      milliseconds("p90_ms", "p90"), milliseconds("p95_ms", "p95")},
           blocks);
  Metrics phases;
  for (const TableInfo::Phase& phase : family.layout.phases) {
    phases.push_back(milliseconds(phase.counter, family.Counter(phase.counter).title));
  }
  if (phases.empty()) return;
  DrawRows({.title = "Where a step's time goes", .axis = {"time", Quantity::kDuration}}, results,
           phases, blocks);
}

// The counters of pairs, such as "pair0_1_GBps", of all rounds make one map per variant, metric and
// size.
bool PlotPairs(const Launch& launch, const Results& results, std::vector<Block>& blocks) {
  std::map<std::tuple<std::string, std::string, double>, HeatMap> maps;
  for (const Row* result : results) {
    const double size = SizeOf(result->name);
    const std::string variant = Join(result->name.variants(), "/");
    for (const auto& [name, value] : result->counters) {
      const auto counter = PartCounter::Parse(name);
      if (!counter || counter->kind != "pair" || value <= 0) continue;
      if (counter->metric == kAloneRate) continue;  // Few pairs have it.
      HeatMap& map = maps[{variant, counter->metric, size}];
      map.pairs[{counter->ids[0], counter->ids[1]}] = value;
      if (!map.title.empty()) continue;
      const CounterInfo info = launch.Describe(result->name.family()).Counter(counter->metric);
      map.directed = info.directed;
      map.unit = info.unit.empty() ? info.title : info.unit;
      map.title = Format("{} between pairs of ranks", map.unit);
      if (!variant.empty()) map.title += ", " + variant;
      if (size > 0) map.title += ", " + SweepPoint::Of(result->name).SizeText();
    }
  }
  for (const auto& [key, map] : maps) blocks.emplace_back(Draw(map));
  return !maps.empty();
}

}  // namespace

std::vector<Block> PlotChapter(const Launch& launch, const Chapter& chapter) {
  Curves sweeps;
  Axis sizes;
  Results singles;
  Results all;
  for (const auto& sweep : chapter.sweeps) {
    for (const std::size_t index : sweep) {
      const Row* result = all.emplace_back(&launch.rows[index]);
      if (sweep.size() == 1) {
        singles.push_back(result);
        continue;
      }
      const SweepPoint point = SweepPoint::Of(result->name);
      if (sweeps.empty()) sizes = SizeAxis(result->name);
      if (index == sweep.front()) sweeps.emplace_back();
      sweeps.back().emplace(*point.size, result);
    }
  }
  std::vector<Block> blocks;
  if (PlotPairs(launch, all, blocks)) return blocks;
  const Metrics headlines = HeadlinesOf(launch, all);
  for (const Metric& metric : headlines) DrawCurves(metric, sizes, sweeps, blocks);
  DrawCurves(TimeMetric(), sizes, sweeps, blocks);
  const FamilyInfo family = launch.Describe(all.front()->name.family());
  const bool is_scaling = family.table == TableLayout::kScaling;
  PlotBars(PlotAlongParameter(singles, headlines, is_scaling, blocks), headlines, blocks);
  PlotTimesWithin(singles, family, blocks);
  return blocks;
}

std::vector<Block> PlotTimeline(const rankbench::Timeline& timeline) {
  // Sensors come first. By their name or family, and their unit.
  std::map<std::tuple<bool, std::string, std::string>,
           std::pair<std::vector<Label>, std::vector<Curve>>>
      figures;
  for (const auto& [text, unit, is_benchmark, values] : timeline.series) {
    const Name name = Name::Parse(text);
    auto& [labels, curves] = figures[{is_benchmark, name.family(), unit}];
    labels.push_back(LabelOf(name));
    Curve& curve = curves.emplace_back();
    for (std::size_t i = 0; i < values.size(); ++i) {
      curve.points.push_back({timeline.seconds[i], values[i]});
    }
  }
  std::vector<Block> blocks;
  for (auto& [key, figure] : figures) {
    auto& [labels, curves] = figure;
    LineChart chart{
        .x = {"time", Quantity::kDuration}, .y = {std::get<2>(key)}, .curves = std::move(curves)};
    chart.title = Titled("Over time", std::move(labels), chart.curves);
    Draw(std::move(chart), blocks);
  }
  return blocks;
}

}  // namespace rankbench::compare
