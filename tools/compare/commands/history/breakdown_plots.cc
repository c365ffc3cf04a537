#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/history/report.h"
#include "rankbench/tools/compare/commands/history/wording.h"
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
         .where = Excerpt(breakdown.columns[i].value),
         .what = Format("{}, {}", cell.speed.Describe(),
                        DescribeChange(breakdown.series->tracks[track], factor - 1))});
  }
  if (curve.points.size() < 2) curve.points.clear();
  return curve;
}

// `tracks` are the sizes of a sweep, or else have no sizes.
LineChart ChartOfTracks(const Breakdown& breakdown, const std::vector<std::size_t>& tracks,
                        const ShortNames& names, std::string title, bool is_sweep) {
  const std::vector<Track>& all = breakdown.series->tracks;
  const std::string first = Excerpt(breakdown.columns.front().value, 14);
  const double threshold = breakdown.threshold;
  LineChart chart{
      .title = std::move(title),
      .x = ValueAxis(breakdown.columns),
      .y = {JudgedCounter(all[tracks.front()]) == nullptr ? Format("faster ← {} → slower", first)
                                                          : Format("lower ← {} → higher", first),
            Quantity::kChange},
      .limits = {{threshold, "threshold"}, {1 / (1 + threshold) - 1, "threshold"}}};
  chart.curves.reserve(tracks.size());
  for (const std::size_t track : tracks) {
    const Name& name = all[track].name;
    chart.curves.push_back(
        CurveOf(breakdown, track, is_sweep ? SweepPoint::Of(name).SizeText() : names.Of(name)));
  }
  return chart;
}

bool SomeDiffer(const Breakdown& breakdown, const std::vector<std::size_t>& tracks) {
  return std::ranges::any_of(tracks, [&](std::size_t track) {
    return std::ranges::any_of(breakdown.columns, [&](const ValueColumn& column) {
      return column.cells[track].Differs();
    });
  });
}

}  // namespace

std::vector<Section> PlotBreakdown(const Breakdown& breakdown, const ShortNames& names,
                                   std::string_view title_prefix) {
  const Series& series = *breakdown.series;
  Section news{.title = Format("{}Plots of what changed", title_prefix)};
  Section rest{.title = Format("{}Plots of the rest", title_prefix), .folded = true};
  const auto draw = [&](const std::vector<std::size_t>& tracks, std::string title, bool is_sweep) {
    Draw(ChartOfTracks(breakdown, tracks, names, std::move(title), is_sweep),
         (SomeDiffer(breakdown, tracks) ? news : rest).blocks);
  };
  for (const Chapter& chapter :
       MakeChapters(series.sweeps, [&](std::size_t i) { return series.tracks[i].name; })) {
    // Benchmarks without sizes share a chart, unless they go by a counter.
    std::vector<std::size_t> singles;
    for (const auto& sweep : chapter.sweeps) {
      const Track& front = series.tracks[sweep.front()];
      if (sweep.size() > 1 || JudgedCounter(front) != nullptr) {
        draw(sweep, SweepPoint::Of(front.name).sweep, sweep.size() > 1);
      } else {
        singles.push_back(sweep.front());
      }
    }
    if (!singles.empty()) draw(singles, chapter.title, false);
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
