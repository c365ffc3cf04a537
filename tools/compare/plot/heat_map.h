#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/report/document.h"

namespace rankbench::compare {

// Values by row and column, drawn as colours.
struct Grid {
  struct Cell {
    std::size_t row = 0;
    std::size_t column = 0;
    double value = 0;  // 0 is drawn in red, for what has failed.
    std::string tip;
  };

  std::string title;
  std::string unit;
  std::string axis;  // What both rows and columns are, if their labels are mere numbers.
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::vector<Cell> cells;  // Not empty.
};

// More rows than a screen holds are drawn as several figures, with one scale of colours.
std::vector<Figure> Draw(const Grid& grid);

// A value for pairs of ranks.
struct HeatMap {
  std::string title;
  std::string unit;
  std::map<std::pair<int, int>, double> pairs;  // Not empty, and every value is positive.
  bool directed = false;  // Each holds from its first rank to its second, and not both ways.
};

Figure Draw(const HeatMap& map);

}  // namespace rankbench::compare
