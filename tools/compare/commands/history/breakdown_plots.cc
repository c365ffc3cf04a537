#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/history/report.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/plot/chapters.h"
#include "rankbench/tools/compare/plot/line_chart.h"

namespace rankbench::compare {
namespace {

// The newest value always has its label. Empty ticks at the ends leave room for the outer labels.
Axis ValueAxis(const std::vector<ValueColumn>& columns) {
  constexpr std::size_t kMostLabels = 5;
  constexpr std::size_t kLettersAcross = 66;
  const std::size_t stride = (columns.size() + kMostLabels - 1) / kMostLabels;
  const std::size_t room = kLettersAcross * stride / columns.size();
  const double margin = static_cast<double>(stride) / 2;
  Axis axis{.quantity = Quantity::kPosition,
            .ticks = {{-margin}, {static_cast<double>(columns.size() - 1) + margin}}};
  for (std::size_t i = (columns.size() - 1) % stride; i < columns.size(); i += stride) {
    const std::string_view value = columns[i].value;
    const std::size_t blank = value.size() > room ? value.find(' ') : std::string_view::npos;
    std::string label = Excerpt(value.substr(0, blank), room);
    if (blank != std::string_view::npos) label += '\n' + Excerpt(value.substr(blank + 1), room + 2);
    axis.ticks.push_back({static_cast<double>(i), std::move(label)});
  }
  return axis;
}

// The changes of the table, each on top of those before it. It ends where one is not known, and is
// empty unless the first column has the benchmark.
Curve CurveOf(const Breakdown& breakdown, std::size_t track, std::string label) {
  Curve curve{std::move(label)};
  double factor = 1;
  for (std::size_t i = 0; i < breakdown.columns.size(); ++i) {
    const Cell& cell = breakdown.columns[i].cells[track];
    if (i > 0) factor *= 1 + cell.change;
    if (std::isnan(factor)) break;
    curve.points.push_back(
        {.x = static_cast<double>(i),
         .y = factor - 1,
         .where = Format("{}, {}", Excerpt(breakdown.columns[i].value), cell.speed.Describe())});
  }
  if (curve.points.size() < 2) curve.points.clear();
  return curve;
}

}  // namespace

std::vector<Section> PlotBreakdown(const Breakdown& breakdown, const ShortNames& names,
                                   std::string_view title_prefix) {
  const Series& series = *breakdown.series;
  const auto has_news = [&](const std::vector<std::size_t>& tracks) {
    return std::ranges::any_of(tracks, [&](std::size_t track) {
      return std::ranges::any_of(breakdown.columns, [&](const ValueColumn& column) {
        return column.cells[track].Differs();
      });
    });
  };
  const std::string first = Excerpt(breakdown.columns.front().value, 14);
  const double threshold = breakdown.threshold;
  const LineChart frame{
      .x = ValueAxis(breakdown.columns),
      .limits = {{threshold, "threshold"}, {1 / (1 + threshold) - 1, "threshold"}}};

  Section news{.title = Format("{}Plots of what changed", title_prefix)};
  Section rest{.title = Format("{}Plots of the rest", title_prefix), .folded = true};
  for (const Chapter& chapter :
       MakeChapters(series.sweeps, [&](std::size_t i) { return series.tracks[i].name; })) {
    // Benchmarks without sizes share a chart, unless they go by a counter.
    Sweeps groups(1);
    for (const auto& sweep : chapter.sweeps) {
      if (sweep.size() > 1 || JudgedCounter(series.tracks[sweep.front()]) != nullptr) {
        groups.push_back(sweep);
      } else {
        groups.front().push_back(sweep.front());
      }
    }
    for (const auto& tracks : groups) {
      if (tracks.empty()) continue;
      const Track& front = series.tracks[tracks.front()];
      const bool is_sweep = &tracks != &groups.front() && tracks.size() > 1;
      const CounterInfo* counter = JudgedCounter(front);
      LineChart chart = frame;
      chart.title = is_sweep ? SweepPoint::Of(front.name).sweep : chapter.title;
      chart.y = {counter == nullptr ? Format("faster ← {} → slower", first)
                                    : Format("lower ← {} → higher", first),
                 Quantity::kChange};
      for (const std::size_t track : tracks) {
        const Name& name = series.tracks[track].name;
        chart.curves.push_back(
            CurveOf(breakdown, track, is_sweep ? SweepPoint::Of(name).SizeText() : names.Of(name)));
      }
      Draw(std::move(chart), (has_news(tracks) ? news : rest).blocks);
    }
  }
  if (news.blocks.empty()) {
    rest.title = Format("{}Plots", title_prefix);
    rest.folded = false;
  }
  std::vector<Section> sections = {std::move(news), std::move(rest)};
  std::erase_if(sections, [](const Section& section) { return section.blocks.empty(); });
  return sections;
}

}  // namespace rankbench::compare
