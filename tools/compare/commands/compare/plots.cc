#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/plot/bar_chart.h"
#include "rankbench/tools/compare/plot/chapters.h"
#include "rankbench/tools/compare/plot/line_chart.h"

namespace rankbench::compare {
namespace {

void PlotSweep(const Comparison& comparison, std::span<const std::size_t> sweep,
               std::vector<Block>& blocks) {
  const Outcome& first = comparison.outcomes[sweep.front()];
  const std::string name = SweepPoint::Of(first.name).sweep;
  LineChart times{.title = name,
                  .x = SizeAxis(first.name),
                  .y = {"time", Quantity::kSeconds},
                  .curves = {{"baseline"}, {"contender"}}};
  LineChart changes{
      .title = "Change: " + name,
      .x = times.x,
      .y = {Format("change in {}", first.counter.empty() ? "time" : first.counter),
            Quantity::kChange},
      .curves = {{}},
      .limits = {{first.threshold, "threshold"}, {1 / (1 + first.threshold) - 1, "threshold"}}};
  for (const std::size_t index : sweep) {
    const Outcome& outcome = comparison.outcomes[index];
    const double size = SizeOf(outcome.name);
    const auto point = [&](const SideLevel& level) {
      return Point{size, level.seconds, level.low_seconds, level.high_seconds};
    };
    times.curves[0].points.push_back(point(outcome.baseline));
    times.curves[1].points.push_back(point(outcome.contender));
    changes.curves[0].points.push_back(
        {size, outcome.change, outcome.low, outcome.high,
         Format("{}, {}", SweepPoint::Of(outcome.name).SizeText(), NameOf(outcome.verdict))});
  }
  Draw(std::move(times), blocks);
  Draw(std::move(changes), blocks);
}

BarRow BarOf(const Outcome& outcome, const ShortNames& names) {
  const auto piece = [&](const SideLevel& level) {
    const auto relative = [&](double seconds) { return seconds / outcome.baseline.seconds - 1; };
    return Piece{relative(level.seconds), relative(level.low_seconds), relative(level.high_seconds),
                 FormatSeconds(level.seconds)};
  };
  return {names.Of(outcome.name), {piece(outcome.baseline), piece(outcome.contender)}};
}

}  // namespace

std::vector<Section> PlotComparison(const Comparison& comparison, const ShortNames& names) {
  constexpr std::size_t kMostWhenAllOpen = 60;
  const std::vector<Outcome>& outcomes = comparison.outcomes;
  const auto has_news = [&](const std::vector<std::size_t>& sweep) {
    return std::ranges::any_of(
        sweep, [&](std::size_t i) { return outcomes[i].verdict <= Verdict::kImproved; });
  };
  std::vector<Section> sections;
  for (Chapter& chapter :
       MakeChapters(SweepsOf(outcomes), [&](std::size_t i) { return outcomes[i].name; })) {
    std::ranges::stable_partition(chapter.sweeps, has_news);
    Section section{
        .title = chapter.title,
        .folded = !has_news(chapter.sweeps.front()) && outcomes.size() > kMostWhenAllOpen};
    BarChart singles{.title = chapter.title,
                     .axis = {"time against the baseline", Quantity::kChange},
                     .legend = {"baseline", "contender"},
                     .as_dots = true};
    for (const auto& sweep : chapter.sweeps) {
      if (sweep.size() > 1) {
        PlotSweep(comparison, sweep, section.blocks);
      } else {
        singles.rows.push_back(BarOf(outcomes[sweep.front()], names));
      }
    }
    Draw(std::move(singles), section.blocks);
    if (!section.blocks.empty()) sections.push_back(std::move(section));
  }
  std::ranges::stable_sort(sections, {}, &Section::folded);
  return sections;
}

}  // namespace rankbench::compare
