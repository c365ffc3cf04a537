#pragma once

#include <string>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/model/launch.h"
#include "rankbench/tools/compare/plot/axis.h"

namespace rankbench::compare {

// One value of a row. As a bar it is stacked on those before it; as a dot it has a range.
struct Piece {
  double value = kAbsent;
  double low = kAbsent;
  double high = kAbsent;
  std::string detail;  // More to show on hover.
};

struct BarRow {
  std::string label;
  std::vector<Piece> pieces;  // One for each entry of the legend, or one without a legend.
  double limit = kAbsent;     // A dashed line across the row.
};

struct BarChart {
  std::string title;
  Axis axis;
  std::vector<std::string> legend;
  std::vector<BarRow> rows;
  bool as_dots = false;
};

// Adds as many figures as it takes to keep each short, and none if there is no value.
void Draw(BarChart chart, std::vector<Block>& blocks);

}  // namespace rankbench::compare
