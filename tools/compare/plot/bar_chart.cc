#include "rankbench/tools/compare/plot/bar_chart.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>

#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/plot/svg.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kMostRows = 16;
constexpr double kRowHeight = 36;
constexpr double kBarsLeft = 22;
constexpr double kBarsRight = kPlotWidth - 64;

std::string TipOf(const BarChart& chart, const BarRow& row, std::size_t index) {
  const Piece& piece = row.pieces[index];
  std::string tip =
      chart.legend.empty() ? row.label : Format("{}, {}", row.label, chart.legend[index]);
  tip += ": " +
         (piece.detail.empty() ? FormatQuantity(piece.value, chart.axis.quantity) : piece.detail);
  return chart.axis.quantity == Quantity::kAmount ? Format("{} {}", tip, chart.axis.title) : tip;
}

double Length(const Piece& piece, const Scale& scale) {
  return scale.Shows(piece.value) ? std::max(0.0, piece.value) : 0;
}

void DrawBars(const BarChart& chart, const BarRow& row, double y, const Scale& scale, Svg& svg) {
  double total = 0;
  for (std::size_t i = 0; i < row.pieces.size(); ++i) {
    if (!scale.Shows(row.pieces[i].value)) continue;
    const double from = scale.Pixel(total);
    total += Length(row.pieces[i], scale);
    svg.Box(from, y, scale.Pixel(total) - from, 14, Format(R"(class="bar c{}")", i),
            TipOf(chart, row, i));
  }
  svg.Text(scale.Pixel(total) + 5, y + 11, FormatQuantity(total, chart.axis.quantity));
}

void DrawDots(const BarChart& chart, const BarRow& row, double y, const Scale& scale, Svg& svg) {
  svg.Line(kBarsLeft, y + 7, kBarsRight, y + 7, "grid");
  for (std::size_t i = 0; i < row.pieces.size(); ++i) {
    const Piece& piece = row.pieces[i];
    if (!scale.Shows(piece.value)) continue;
    double height = y + 7;
    if (scale.Shows(piece.low) && scale.Shows(piece.high)) {
      height += i == 0 ? -3 : 3;  // Two ranges would hide each other.
      svg.Line(scale.Pixel(piece.low), height, scale.Pixel(piece.high), height,
               Format("line c{}", i));
    }
    svg.Dot(scale.Pixel(piece.value), height, i, TipOf(chart, row, i));
  }
}

Figure DrawOne(const BarChart& chart, std::span<const BarRow> rows) {
  std::vector<double> values;
  for (const BarRow& row : rows) {
    values.push_back(row.limit);
    double total = 0;
    for (const Piece& piece : row.pieces) {
      total += piece.value > 0 ? piece.value : 0;
      values.insert(values.end(), {chart.as_dots ? piece.value : total, piece.low, piece.high});
    }
  }
  const Scale scale(chart.axis, std::move(values), kBarsLeft, kBarsRight);
  const double bottom = kRowHeight * static_cast<double>(rows.size()) + 6;
  Svg svg;
  for (const Tick& tick : scale.ticks()) {
    svg.Line(scale.Pixel(tick.value), 4, scale.Pixel(tick.value), bottom, "grid");
    svg.Text(scale.Pixel(tick.value), bottom + 15, tick.label, "middle");
  }
  svg.Text((kBarsLeft + kBarsRight) / 2, bottom + 33, chart.axis.title, "middle");
  double y = 0;
  for (const BarRow& row : rows) {
    svg.Text(kBarsLeft + 2, y + 16, Excerpt(row.label, 76));
    (chart.as_dots ? DrawDots : DrawBars)(chart, row, y + 20, scale, svg);
    if (scale.Shows(row.limit)) {
      svg.Line(scale.Pixel(row.limit), y + 16, scale.Pixel(row.limit), y + 38, "mark",
               "the hardware's limit: " + FormatQuantity(row.limit, chart.axis.quantity));
    }
    y += kRowHeight;
  }
  return svg.Finish(chart.title, bottom + 40, chart.legend);
}

}  // namespace

void Draw(BarChart chart, std::vector<Block>& blocks) {
  std::erase_if(chart.rows, [](const BarRow& row) {
    return std::ranges::all_of(row.pieces,
                               [](const Piece& piece) { return std::isnan(piece.value); });
  });
  for (std::span<const BarRow> rest = chart.rows; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), kMostRows);
    blocks.emplace_back(DrawOne(chart, rest.first(count)));
    rest = rest.subspan(count);
  }
}

}  // namespace rankbench::compare
