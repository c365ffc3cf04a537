#include "rankbench/tools/compare/report/launch_plots.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/result/name.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/table.h"
#include "rankbench/tools/compare/plot/bar_chart.h"
#include "rankbench/tools/compare/plot/heat_map.h"
#include "rankbench/tools/compare/plot/line_chart.h"

namespace rankbench::compare {
namespace {

using Results = std::vector<const Measurement*>;

struct Metric {
  std::string_view counter;
  std::string_view title;
  std::string_view unit;
  Quantity quantity;
  double factor = 1;

  double Of(const Measurement* result) const { return Measured(result, counter) * factor; }
};

constexpr Metric kTime = {kRealTime, "Time", "time", Quantity::kSeconds};
constexpr Metric kThroughput = {"total_examples_per_second", "Throughput", "examples/s",
                                Quantity::kAmount};
constexpr Metric kEfficiency = {"scaling_efficiency", "Scaling efficiency", "efficiency",
                                Quantity::kShare};
// The first that a chapter has is drawn.
constexpr auto kBandwidths =
    std::to_array<Metric>({{"busbw_GBps", "Bus bandwidth", "GB/s", Quantity::kAmount},
                           {"algbw_GBps", "Bandwidth", "GB/s", Quantity::kAmount},
                           {"bytes_per_second", "Bandwidth", "GB/s", Quantity::kAmount, 1e-9}});

// Moves what all entries' labels share into the title.
template <typename Entry>
std::string Titled(std::string_view title, std::vector<Entry>& entries) {
  std::vector<std::string*> labels;
  labels.reserve(entries.size());
  for (Entry& entry : entries) labels.push_back(&entry.label);
  const std::string shared = FactorOut(labels);
  return shared.empty() ? std::string(title) : Format("{}: {}", title, shared);
}

void DrawCurves(const Metric& metric, Axis x, std::vector<Curve> curves,
                std::vector<Block>& blocks) {
  std::erase_if(curves, [](const Curve& curve) {
    return std::ranges::all_of(curve.points,
                               [](const Point& point) { return std::isnan(point.y); });
  });
  const std::string title = Titled(metric.title, curves);
  Draw(LineChart{.title = title,
                 .x = std::move(x),
                 .y = {std::string(metric.unit), metric.quantity},
                 .curves = std::move(curves)},
       blocks);
}

void DrawRows(BarChart chart, const Results& results, std::span<const Metric> metrics,
              std::vector<Block>& blocks) {
  for (const Measurement* result : results) {
    if (std::isnan(metrics.front().Of(result))) continue;
    BarRow& row = chart.rows.emplace_back(BarRow{result->name});
    if (row.label.ends_with("/manual_time")) row.label.resize(row.label.rfind('/'));
    for (const Metric& metric : metrics) row.pieces.push_back({metric.Of(result)});
  }
  if (metrics.size() > 1) {
    for (const Metric& metric : metrics) chart.legend.emplace_back(metric.title);
  }
  chart.title = Titled(chart.title, chart.rows);
  Draw(std::move(chart), blocks);
}

void PlotSweeps(const std::vector<Results>& sweeps, std::vector<Block>& blocks) {
  if (sweeps.empty()) return;
  const auto draw = [&](const Metric& metric) {
    std::vector<Curve> curves;
    for (const Results& sweep : sweeps) {
      Curve& curve = curves.emplace_back(Curve{SweepPoint::Of(sweep.front()->name).sweep});
      for (const Measurement* result : sweep) {
        const double value = metric.Of(result);
        curve.points.push_back({SizeOf(result->name), value, value / (1 + result->spread),
                                value * (1 + result->spread)});
      }
    }
    const std::size_t before = blocks.size();
    DrawCurves(metric, SizeAxis(sweeps.front().front()->name), std::move(curves), blocks);
    return blocks.size() > before;
  };
  for (const Metric& bandwidth : kBandwidths) {
    if (draw(bandwidth)) break;
  }
  draw(kTime);
}

// One curve over the number of ranks for each setting that ran on several numbers.
void PlotScaling(const Results& results, std::vector<Block>& blocks) {
  std::map<std::string, std::map<std::size_t, const Measurement*>> settings;
  for (const Measurement* result : results) {
    if (const auto ranks = Name::Parse(result->name).Number("ranks")) {
      settings[result->name.substr(0, result->name.rfind("/ranks:"))][*ranks] = result;
    }
  }
  std::erase_if(settings, [](const auto& entry) { return entry.second.size() < 2; });
  for (const Metric& metric : {kThroughput, kEfficiency}) {
    std::vector<Curve> curves;
    for (const auto& [setting, by_ranks] : settings) {
      Curve& curve = curves.emplace_back(Curve{setting});
      for (const auto& [ranks, result] : by_ranks) {
        curve.points.push_back({.x = static_cast<double>(ranks),
                                .y = metric.Of(result),
                                .where = Count(ranks, "rank")});
      }
    }
    DrawCurves(metric, {"ranks", Quantity::kCount}, std::move(curves), blocks);
  }
}

void PlotSingles(const Results& results, std::vector<Block>& blocks) {
  const auto milliseconds = [](std::string_view counter, std::string_view title) {
    return Metric{counter, title, "", Quantity::kDuration, 1e-3};
  };
  const std::size_t before = blocks.size();
  PlotScaling(results, blocks);
  DrawRows({.title = "Throughput", .axis = {"examples/s", Quantity::kAmount}}, results,
           std::array{kThroughput}, blocks);
  DrawRows({.title = "Percentiles", .axis = {"time", Quantity::kSeconds}, .as_dots = true}, results,
           std::array{milliseconds("p50_ms", "p50"), milliseconds("p75_ms", "p75"),
                      milliseconds("p90_ms", "p90"), milliseconds("p95_ms", "p95")},
           blocks);
  DrawRows({.title = "Where a step's time goes", .axis = {"time", Quantity::kDuration}}, results,
           std::array{milliseconds("data_wait_ms", "waiting for data"),
                      milliseconds("copy_ms", "copy"), milliseconds("compute_ms", "compute")},
           blocks);
  if (blocks.size() == before) {
    DrawRows({.title = "Time", .axis = {"time", Quantity::kSeconds}, .as_dots = true}, results,
             std::array{kTime}, blocks);
  }
}

// The counters "pair0_1_GBps" and "pair0_1_us" of all rounds make one map per size and unit.
bool PlotPairs(const Results& results, std::vector<Block>& blocks) {
  std::map<std::pair<std::string, double>, HeatMap> maps;
  for (const Measurement* result : results) {
    for (const auto& [counter, value] : result->counters) {
      if (!counter.starts_with("pair") || value <= 0) continue;
      const auto parts = Split(std::string_view(counter).substr(4), '_');
      if (parts.size() != 3 || !ParseNumber<int>(parts[0]) || !ParseNumber<int>(parts[1])) continue;
      const bool is_rate = parts[2] == "GBps";
      HeatMap& map = maps[{std::string(parts[2]), SizeOf(result->name)}];
      map.unit = is_rate ? "GB/s" : parts[2];
      map.title = Format("{} between pairs of ranks, {}", is_rate ? "Bandwidth" : "Latency",
                         FormatQuantity(SizeOf(result->name), Quantity::kBytes));
      map.pairs[{*ParseNumber<int>(parts[0]), *ParseNumber<int>(parts[1])}] = value;
    }
  }
  for (const auto& [key, map] : maps) blocks.emplace_back(Draw(map));
  return !maps.empty();
}

}  // namespace

std::vector<Block> PlotChapter(const Launch& launch, const Chapter& chapter) {
  std::vector<Results> sweeps;
  Results singles;
  Results all;
  for (const auto& sweep : chapter.sweeps) {
    Results& results = sweep.size() > 1 ? sweeps.emplace_back() : singles;
    for (const std::size_t index : sweep) {
      results.push_back(all.emplace_back(&launch.results[index]));
    }
  }
  std::vector<Block> blocks;
  if (PlotPairs(all, blocks)) return blocks;
  PlotSweeps(sweeps, blocks);
  PlotSingles(singles, blocks);
  return blocks;
}

}  // namespace rankbench::compare
