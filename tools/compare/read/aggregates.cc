#include "rankbench/tools/compare/read/aggregates.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_set>

namespace rankbench::compare {
namespace {

constexpr auto kUseful = std::to_array<std::string_view>({"mean", "median", "stddev", "cv"});

bool IsUseful(std::string_view aggregate) { return std::ranges::count(kUseful, aggregate) > 0; }

// The benchmarks that have unmarked aggregates. A lone "BM_running_mean" is a benchmark itself.
std::unordered_set<std::string> FindAggregated(const std::vector<JsonEntry>& rows) {
  std::unordered_set<std::string_view> names;
  for (const JsonEntry& row : rows) {
    if (row.type == JsonEntry::Type::kUnstated) names.insert(row.name);
  }
  std::unordered_set<std::string> aggregated;
  for (const std::string_view name : names) {
    if (!name.ends_with("_mean") && !name.ends_with("_median")) continue;
    const std::string stem(name.substr(0, name.rfind('_')));
    const bool has_arguments = stem.find('/') != std::string::npos;
    if (has_arguments || names.contains(stem) || names.contains(stem + "_stddev")) {
      aggregated.insert(stem);
    }
  }
  return aggregated;
}

// The aggregate that the end of a row's name stands for, or nothing.
std::string AggregateBySuffix(const JsonEntry& row,
                              const std::unordered_set<std::string>& aggregated) {
  const std::size_t cut = row.name.rfind('_');
  if (cut == std::string::npos) return "";
  const std::string suffix = row.name.substr(cut + 1);
  const bool is_fit = suffix == "BigO" || suffix == "RMS";
  const bool is_statistic = IsUseful(suffix) || suffix == "min" || suffix == "max";
  // "BM_find_min" beside the aggregates of "BM_find" has aggregates of its own.
  const bool is_implied =
      aggregated.contains(row.name.substr(0, cut)) && !aggregated.contains(row.name);
  return is_fit || (is_statistic && (row.type == JsonEntry::Type::kAggregate || is_implied))
             ? suffix
             : "";
}

}  // namespace

void ResolveAggregates(std::vector<JsonEntry>& rows) {
  const auto aggregated = FindAggregated(rows);
  for (JsonEntry& row : rows) {
    if (row.type == JsonEntry::Type::kIteration) {
      row.aggregate.clear();
      continue;
    }
    if (row.aggregate.empty()) row.aggregate = AggregateBySuffix(row, aggregated);
    if (!row.aggregate.empty() && row.name.ends_with('_' + row.aggregate)) {
      row.name.resize(row.name.size() - row.aggregate.size() - 1);
    }
  }
  std::erase_if(rows, [](const JsonEntry& row) {
    return !row.aggregate.empty() && !IsUseful(row.aggregate);
  });
}

}  // namespace rankbench::compare
