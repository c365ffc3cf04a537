#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "rankbench/tools/compare/commands/history/series.h"
#include "rankbench/tools/compare/model/rate.h"

namespace rankbench::compare {

// One benchmark under one value of a context key.
struct Cell {
  Speed speed;
  Speed against;                // That of the column's reference.
  double raw_change = kAbsent;  // From that.
  double change = kAbsent;      // The same without the host's drift, like the interval.
  double low = kAbsent;
  double high = kAbsent;
  std::optional<Verdict> verdict;
  std::string reason;  // Why it regressed, if `change` does not show that.

  bool Differs() const { return verdict == Verdict::kRegressed || verdict == Verdict::kImproved; }
};

struct ValueColumn {
  std::string value;
  std::size_t runs = 0;
  std::vector<Cell> cells;  // By track.
  // If not zero, the cells are only of so many hosts, which also ran the value before.
  std::size_t common_hosts = 0;
};

// A series split by the values of one key, in their natural order.
struct Breakdown {
  const Series* series = nullptr;
  std::string key;
  // Machines have no order, so each is held against the rest of the fleet. Any other value is held
  // against the one before it.
  bool against_fleet = false;
  double threshold = 0;
  std::vector<ValueColumn> columns;
};

Breakdown BreakDown(const Series& series, const HistoryOptions& options);

}  // namespace rankbench::compare
