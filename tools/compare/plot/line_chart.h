#pragma once

#include <string>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/model/launch.h"
#include "rankbench/tools/compare/plot/axis.h"

namespace rankbench::compare {

struct Point {
  double x = 0;
  double y = 0;
  double low = kAbsent;  // The band around the line.
  double high = kAbsent;
  std::string where;  // Stands for x on hover, if that is a position.
  bool has_dot = true;
  std::string what;  // Stands for y on hover, if it is not empty.
};

struct Curve {
  std::string label;
  std::vector<Point> points;  // By ascending x.
};

struct Plateau {
  double from_x = 0;
  double to_x = 0;
  double y = 0;
};

struct LineChart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Curve> curves;
  std::vector<Tick> events;     // Dashed lines across the x axis, named on hover.
  std::vector<Tick> headlines;  // Names of a few events, on a line each above the plot.
  std::vector<Tick> limits;     // Dashed lines across the y axis.
  std::vector<Plateau> levels;
};

// Adds as many figures as it takes to give each curve its own colour, and none if there is no
// point.
void Draw(LineChart chart, std::vector<Block>& blocks);

}  // namespace rankbench::compare
