#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/model/sweep.h"
#include "rankbench/tools/compare/plot/axis.h"

namespace rankbench::compare {

// A part of a page: the sweeps of one family or, in a suite with very many families, of several.
struct Chapter {
  std::string title;
  Sweeps sweeps;
  std::size_t benchmarks = 0;
};

std::vector<Chapter> MakeChapters(const Sweeps& sweeps,
                                  const std::function<Name(std::size_t)>& name_of);

// The horizontal axis of the sweep that has the benchmark `name`.
Axis SizeAxis(const Name& name);

double SizeOf(const Name& name);

}  // namespace rankbench::compare
