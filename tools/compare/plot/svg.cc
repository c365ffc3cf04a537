#include "rankbench/tools/compare/plot/svg.h"

#include <array>

#include "rankbench/common/report/escape.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

void Svg::Add(std::string_view tag, std::string_view attributes, std::string_view tip) {
  elements_ += tip.empty()
                   ? Format("<{} {}/>", tag, attributes)
                   : Format("<{0} {1}><title>{2}</title></{0}>", tag, attributes, EscapeXml(tip));
}

void Svg::Line(double x1, double y1, double x2, double y2, std::string_view classes,
               std::string_view tip) {
  Add("line",
      Format(R"(class="{}" x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}")", classes, x1, y1, x2,
             y2),
      tip);
}

void Svg::Text(double x, double y, std::string_view text, std::string_view classes) {
  elements_ +=
      Format(R"(<text class="{}" x="{:.1f}" y="{:.1f}">{}</text>)", classes, x, y, EscapeXml(text));
}

void Svg::UprightText(double x, double y, std::string_view text) {
  elements_ += Format(
      R"svg(<text class="middle" transform="translate({:.1f} {:.1f}) rotate(-90)">{}</text>)svg", x,
      y, EscapeXml(text));
}

void Svg::Box(double x, double y, double width, double height, std::string_view attributes,
              std::string_view tip) {
  Add("rect",
      Format(R"({} x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", attributes, x, y, width,
             height),
      tip);
}

void Svg::Path(std::span<const std::pair<double, double>> points, std::string_view classes,
               std::size_t colour) {
  if (points.size() < 2) return;
  std::string list;
  for (const auto& [x, y] : points) list += Format("{:.1f},{:.1f} ", x, y);
  Add("polyline", Format(R"(class="{} c{}" points="{}")", classes, colour, list), "");
}

void Svg::Dot(double x, double y, std::size_t colour, std::string_view tip) {
  constexpr auto kShapes = std::to_array<std::string_view>(
      {"", "m-2.6-2.6h5.2v5.2h-5.2z", "m0-3.8l3.6 6.4h-7.2z", "m0-3.8l3.8 3.8-3.8 3.8-3.8-3.8z",
       "m0 3.8l3.6-6.4h-7.2z", "m-3.8 0l6.4 3.6v-7.2z", "m3.8 0l-6.4 3.6v-7.2z",
       "m-1.5-4h3v8h-3z"});
  if (colour == 0) {
    return Add("circle", Format(R"(class="dot c0" cx="{:.1f}" cy="{:.1f}" r="2.8")", x, y), tip);
  }
  Add("path", Format(R"(class="dot c{}" d="M{:.1f} {:.1f}{}")", colour, x, y, kShapes.at(colour)),
      tip);
}

Figure Svg::Finish(std::string_view title, double height,
                   std::span<const std::string> legend) const {
  std::string keys;
  for (std::size_t colour = 0; colour < legend.size(); ++colour) {
    Svg swatch;
    swatch.Dot(5, 5.5, colour, "");
    keys += Format(R"(<span><svg viewBox="0 0 10 10">{}</svg>{}</span>)", swatch.elements_,
                   EscapeXml(legend[colour]));
  }
  return {Format(
      R"(<figure><figcaption>{0}</figcaption><svg role="img" aria-label="{0}" viewBox="0 0 {1} {2:.0f}">)"
      R"({3}</svg><div class="legend">{4}</div></figure>)"
      "\n",
      EscapeXml(title), kPlotWidth, height, elements_, keys)};
}

}  // namespace rankbench::compare
