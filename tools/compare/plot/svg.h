#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rankbench/common/report/document.h"

namespace rankbench::compare {

inline constexpr double kPlotWidth = 520;
inline constexpr std::size_t kColours = 8;

// The drawing of one figure. Every text is escaped here.
class Svg {
 public:
  // `classes` are those of the page's style, and `tip` is shown on hover.
  void Line(double x1, double y1, double x2, double y2, std::string_view classes,
            std::string_view tip = "");
  void Text(double x, double y, std::string_view text, std::string_view classes = "");
  void UprightText(double x, double y, std::string_view text);
  void Box(double x, double y, double width, double height, std::string_view attributes,
           std::string_view tip);
  void Path(std::span<const std::pair<double, double>> points, std::string_view classes,
            std::size_t colour);

  // Each colour has its own shape too.
  void Dot(double x, double y, std::size_t colour, std::string_view tip);

  // `legend` has a label for each colour in use, or is empty.
  Figure Finish(std::string_view title, double height, std::span<const std::string> legend) const;

 private:
  void Add(std::string_view tag, std::string_view attributes, std::string_view tip);

  std::string elements_;
};

}  // namespace rankbench::compare
