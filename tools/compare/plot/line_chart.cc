#include "rankbench/tools/compare/plot/line_chart.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/plot/svg.h"

namespace rankbench::compare {
namespace {

constexpr double kHeight = 270;
constexpr double kLeftEdge = 72;
constexpr double kRightEdge = kPlotWidth - 40;
constexpr double kLineHeight = 13;
constexpr double kBottom = kHeight - 40;

using Pixels = std::vector<std::pair<double, double>>;

std::vector<double> Collect(std::span<const Curve> curves,
                            std::initializer_list<double Point::*> members) {
  std::vector<double> values;
  for (const Curve& curve : curves) {
    for (const Point& point : curve.points) {
      for (const auto member : members) values.push_back(point.*member);
    }
  }
  return values;
}

double TopOf(const LineChart& chart) {
  return kLineHeight * static_cast<double>(1 + chart.headlines.size());
}

void DrawFrame(const LineChart& chart, const Scale& x, const Scale& y, Svg& svg) {
  for (const Tick& tick : y.ticks()) {
    svg.Line(kLeftEdge, y.Pixel(tick.value), kRightEdge, y.Pixel(tick.value), "grid");
    svg.Text(kLeftEdge - 7, y.Pixel(tick.value) + 4, tick.label, "end");
  }
  for (const Tick& tick : x.ticks()) {
    svg.Line(x.Pixel(tick.value), TopOf(chart), x.Pixel(tick.value), kBottom, "grid");
    double baseline = kBottom + 16;
    for (const std::string_view line : Split(tick.label, '\n')) {
      svg.Text(x.Pixel(tick.value), baseline, line, "middle");
      baseline += kLineHeight;
    }
  }
  svg.Text((kLeftEdge + kRightEdge) / 2, kHeight - 6, chart.x.title, "middle");
  svg.UprightText(11, (TopOf(chart) + kBottom) / 2, chart.y.title);
}

void DrawMarks(const LineChart& chart, const Scale& x, const Scale& y, Svg& svg) {
  for (const Tick& event : chart.events) {
    svg.Line(x.Pixel(event.value), TopOf(chart), x.Pixel(event.value), kBottom, "mark",
             event.label);
  }
  double baseline = 0;
  for (const Tick& headline : chart.headlines) {
    const double at = x.Pixel(headline.value);
    const bool on_right = at > kPlotWidth / 2;
    baseline += kLineHeight;
    svg.Line(at, baseline - 9, at, TopOf(chart), "mark", headline.label);
    svg.Text(at + (on_right ? -4 : 4), baseline, Excerpt(headline.label, 38),
             on_right ? "end" : "");
  }
  for (const Tick& limit : chart.limits) {
    if (y.Shows(limit.value)) {
      svg.Line(kLeftEdge, y.Pixel(limit.value), kRightEdge, y.Pixel(limit.value), "mark",
               limit.label);
    }
  }
}

std::string TipOf(const LineChart& chart, const Curve& curve, const Point& point) {
  const auto value = [&](double y) { return FormatQuantity(y, chart.y.quantity); };
  std::string tip = curve.label.empty() ? "" : curve.label + ", ";
  tip += Format("{}: {}",
                point.where.empty() ? FormatQuantity(point.x, chart.x.quantity) : point.where,
                point.what.empty() ? value(point.y) : point.what);
  if (chart.y.quantity == Quantity::kAmount || chart.y.quantity == Quantity::kRate) {
    tip += ' ' + chart.y.title;
  }
  return point.low < point.high ? Format("{} ({} to {})", tip, value(point.low), value(point.high))
                                : tip;
}

void DrawCurve(const LineChart& chart, const Curve& curve, std::size_t colour, const Scale& x,
               const Scale& y, Svg& svg) {
  Pixels line;
  Pixels band;
  Pixels lower;
  std::vector<const Point*> shown;
  for (const Point& point : curve.points) {
    if (!x.Shows(point.x) || !y.Shows(point.y)) continue;
    shown.push_back(&point);
    line.emplace_back(x.Pixel(point.x), y.Pixel(point.y));
    if (!y.Shows(point.low) || !y.Shows(point.high)) continue;
    band.emplace_back(line.back().first, y.Pixel(point.high));
    lower.emplace_back(line.back().first, y.Pixel(point.low));
  }
  band.insert(band.end(), lower.rbegin(), lower.rend());
  svg.Path(band, "band", colour);
  svg.Path(line, "line", colour);
  for (std::size_t i = 0; i < shown.size(); ++i) {
    if (shown[i]->has_dot) {
      svg.Dot(line[i].first, line[i].second, colour, TipOf(chart, curve, *shown[i]));
    }
  }
}

Figure DrawOne(const LineChart& chart, std::span<const Curve> curves) {
  std::vector<double> heights = Collect(curves, {&Point::y, &Point::low, &Point::high});
  for (const Tick& limit : chart.limits) heights.push_back(limit.value);
  std::vector<double> widths = Collect(curves, {&Point::x});
  for (const Tick& tick : chart.x.ticks) widths.push_back(tick.value);
  const Scale x(chart.x, std::move(widths), kLeftEdge, kRightEdge);
  const Scale y(chart.y, std::move(heights), kBottom, TopOf(chart));
  Svg svg;
  DrawFrame(chart, x, y, svg);
  std::vector<std::string> legend;
  for (std::size_t colour = 0; colour < curves.size(); ++colour) {
    DrawCurve(chart, curves[colour], colour, x, y, svg);
    legend.push_back(curves[colour].label);
  }
  for (const Plateau& level : chart.levels) {
    svg.Line(x.Pixel(level.from_x), y.Pixel(level.y), x.Pixel(level.to_x), y.Pixel(level.y),
             "level", "level: " + FormatQuantity(level.y, chart.y.quantity));
  }
  DrawMarks(chart, x, y, svg);
  if (legend.size() == 1 && legend.front().empty()) legend.clear();
  return svg.Finish(chart.title, kHeight, legend);
}

}  // namespace

void Draw(LineChart chart, std::vector<Block>& blocks) {
  for (Curve& curve : chart.curves) {
    std::erase_if(curve.points, [](const Point& point) { return std::isnan(point.y); });
  }
  std::erase_if(chart.curves, [](const Curve& curve) { return curve.points.empty(); });
  for (std::span<const Curve> rest = chart.curves; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), kColours);
    blocks.emplace_back(DrawOne(chart, rest.first(count)));
    rest = rest.subspan(count);
  }
}

}  // namespace rankbench::compare
