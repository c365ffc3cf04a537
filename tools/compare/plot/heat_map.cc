#include "rankbench/tools/compare/plot/heat_map.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/plot/svg.h"

namespace rankbench::compare {
namespace {

constexpr double kKeyWidth = 74;
constexpr double kLetterWidth = 6.5;
constexpr std::size_t kLongestLabel = 18;
constexpr std::size_t kRowsInPanel = 32;

// The viridis scale, whose lightness alone tells the order.
std::string FillOf(double share) {
  constexpr auto kStops = std::to_array<std::array<double, 3>>(
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}});
  const double position = share * (kStops.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(position), kStops.size() - 2);
  const auto channel = [&](std::size_t i) {
    return std::lround(
        std::lerp(kStops[below][i], kStops[below + 1][i], position - static_cast<double>(below)));
  };
  return Format(R"(class="cell" fill="#{:02x}{:02x}{:02x}")", channel(0), channel(1), channel(2));
}

void DrawKey(double low, double high, double x, double top, double side, std::string_view unit,
             Svg& svg) {
  constexpr int kShades = 24;
  for (int shade = 0; shade < kShades; ++shade) {
    svg.Box(x, top + side * shade / kShades, 12, side / kShades + 0.5,
            FillOf(1 - shade / (kShades - 1.0)), "");
  }
  svg.Text(x, top - 8, unit);
  svg.Text(x + 16, top + 10, FormatNumber(high));
  svg.Text(x + 16, top + side, FormatNumber(low));
}

// Hosts' names tend to differ at their end.
std::string Shortened(const std::string& label) {
  if (label.size() <= kLongestLabel + 3) return label;
  return Format("...{}", ValidUtf8(label.substr(label.size() - kLongestLabel)));
}

double WidthOf(const std::string& label) {
  return kLetterWidth * static_cast<double>(Shortened(label).size());
}

double MarginFor(const std::vector<std::string>& labels) {
  return 12 + WidthOf(std::ranges::max(labels, {}, WidthOf));
}

// The lowest and the highest value of the colours.
std::pair<double, double> ScaleOf(const Grid& grid) {
  const double high = std::ranges::max(grid.cells, {}, &Grid::Cell::value).value;
  double low = high * 0.8;  // Otherwise noise would fill the scale.
  for (const Grid::Cell& cell : grid.cells) {
    if (cell.value > 0) low = std::min(low, cell.value);
  }
  return {low, high};
}

Figure DrawPanel(const Grid& grid, std::pair<double, double> scale) {
  const auto [low, high] = scale;
  const bool numbered = !grid.axis.empty();
  const double left = numbered ? 46 : MarginFor(grid.rows);
  const double top = numbered ? 38 : MarginFor(grid.columns);
  const auto columns = static_cast<double>(grid.columns.size());
  const double width = std::min(64.0, (kPlotWidth - kKeyWidth - left) / columns);
  const double height = numbered ? width : 14;
  const double side = height * static_cast<double>(grid.rows.size());
  const auto x = [&](std::size_t column) { return left + width * static_cast<double>(column); };
  const auto y = [&](std::size_t row) { return top + height * static_cast<double>(row); };

  Svg svg;
  const auto stride = numbered ? static_cast<std::size_t>(std::ceil(24 / width)) : 1;
  for (std::size_t row = 0; row < grid.rows.size(); row += stride) {
    svg.Text(left - 6, y(row) + height / 2 + 4, Shortened(grid.rows[row]), "end");
  }
  for (std::size_t column = 0; column < grid.columns.size(); column += stride) {
    const std::string& label = grid.columns[column];
    if (numbered || WidthOf(label) < width - 2) {
      svg.Text(x(column) + width / 2, top - 8, label, "middle");
    } else {
      svg.UprightText(x(column) + width / 2 + 4, top - 6 - WidthOf(label) / 2, Shortened(label));
    }
  }
  if (numbered) {
    svg.Text(left + columns * width / 2, 13, grid.axis, "middle");
    svg.UprightText(11, top + side / 2, grid.axis);
  }
  const double gap = width > 8 ? 1 : 0;
  for (const Grid::Cell& cell : grid.cells) {
    svg.Box(x(cell.column), y(cell.row), width - gap, height - gap,
            cell.value > 0 ? FillOf(high > low ? (cell.value - low) / (high - low) : 1)
                           : R"(class="cell" fill="#d62728")",
            cell.tip);
  }
  DrawKey(low, high, x(grid.columns.size()) + 14, top, side, grid.unit, svg);
  return svg.Finish(grid.title, top + side + 8, {});
}

}  // namespace

std::vector<Figure> Draw(const Grid& grid) {
  std::vector<Grid> panels((grid.rows.size() + kRowsInPanel - 1) / kRowsInPanel,
                           {.title = grid.title, .unit = grid.unit, .columns = grid.columns});
  // Of equal heights, so that the last is no stump.
  const std::size_t rows = (grid.rows.size() + panels.size() - 1) / panels.size();
  for (std::size_t i = 0; i < grid.rows.size(); ++i) panels[i / rows].rows.push_back(grid.rows[i]);
  for (const Grid::Cell& cell : grid.cells) {
    panels[cell.row / rows].cells.emplace_back(cell).row %= rows;
  }
  const auto scale = ScaleOf(grid);
  std::vector<Figure> figures;
  figures.reserve(panels.size());
  for (Grid& panel : panels) {
    if (panels.size() > 1) panel.title += Format(" ({} of {})", figures.size() + 1, panels.size());
    figures.push_back(DrawPanel(panel, scale));
  }
  return figures;
}

Figure Draw(const HeatMap& map) {
  std::map<int, std::size_t> places;
  for (const auto& [pair, value] : map.pairs) places[pair.first] = places[pair.second] = 0;
  Grid grid{.title = map.title, .unit = map.unit, .axis = "rank"};
  for (auto& [rank, place] : places) {
    place = grid.rows.size();
    grid.rows.push_back(std::to_string(rank));
  }
  grid.columns = grid.rows;
  if (map.directed) grid.title += ", from the row's rank to the column's";
  for (const auto& [pair, value] : map.pairs) {
    const std::string tip = Format("ranks {} {} {}: {} {}", pair.first, map.directed ? "to" : "and",
                                   pair.second, FormatNumber(value), map.unit);
    grid.cells.push_back({places[pair.first], places[pair.second], value, tip});
    if (!map.directed) grid.cells.push_back({places[pair.second], places[pair.first], value, tip});
  }
  return DrawPanel(grid, ScaleOf(grid));
}

}  // namespace rankbench::compare
