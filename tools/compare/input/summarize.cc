#include "rankbench/tools/compare/input/summarize.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/input/aggregates.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/table.h"

namespace rankbench::compare {
namespace {

using Group = std::vector<const JsonEntry*>;

// Beyond these a time is a fault, and ratios of two times could overflow.
constexpr double kShortestSeconds = 1e-30;
constexpr double kLongestSeconds = 1e30;

const JsonEntry* FindAggregate(const Group& group, std::string_view aggregate) {
  const auto found = std::ranges::find(group, aggregate, &JsonEntry::aggregate);
  return found == group.end() ? nullptr : *found;
}

// Splits the rows of one name and one family index wherever they start over.
void SplitRestarts(std::span<const JsonEntry* const> rows, std::vector<Group>& groups) {
  const bool aggregated_twice = std::ranges::count_if(rows, [](const JsonEntry* row) {
                                  return row->aggregate == "mean";
                                }) > 1;
  std::unordered_set<int> indices;
  std::unordered_set<std::string_view> aggregates;
  int repetitions = 0;
  groups.emplace_back();
  for (const JsonEntry* row : rows) {
    const bool is_repetition = row->aggregate.empty();
    const bool is_surplus = (row->repetition_index >= 0 ? indices.contains(row->repetition_index)
                                                        : row->repetitions > 0) &&
                            repetitions >= std::max(1, row->repetitions);
    if (is_repetition ? is_surplus || (aggregated_twice && !aggregates.empty())
                      : aggregates.contains(row->aggregate)) {
      groups.emplace_back();
      indices = {};
      aggregates = {};
      repetitions = 0;
    }
    groups.back().push_back(row);
    if (is_repetition) {
      indices.insert(row->repetition_index);
      ++repetitions;
    } else {
      aggregates.insert(row->aggregate);
    }
  }
}

std::vector<Group> SplitRegistrations(Group rows) {
  std::vector<Group> groups;
  if (rows.size() == 1) {
    groups.push_back(std::move(rows));
    return groups;
  }
  const auto registration = [](const JsonEntry* row) {
    return std::pair(row->family_index, row->instance_index);
  };
  const bool all_indexed =
      std::ranges::all_of(rows, [](const JsonEntry* row) { return row->family_index >= 0; });
  if (all_indexed) std::ranges::stable_sort(rows, {}, registration);
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last = all_indexed ? std::ranges::upper_bound(first, rows.end(),
                                                             registration(*first), {}, registration)
                                  : rows.end();
    SplitRestarts({first, last}, groups);
    first = last;
  }
  return groups;
}

// From five values up the quartiles are used, so that one stalled repetition hides no change.
double RelativeSpread(std::span<const double> values) {
  constexpr double kQuartilesInDeviations = 1.349;
  if (values.size() < 2) return kAbsent;
  const double deviation = values.size() < 5 ? StandardDeviation(values)
                                             : (Percentile(values, 75) - Percentile(values, 25)) /
                                                   kQuartilesInDeviations;
  return deviation / std::abs(Median(values));
}

std::vector<double> Collect(const Group& rows, double JsonEntry::* member) {
  std::vector<double> values;
  for (const JsonEntry* row : rows) {
    if (!std::isnan(row->*member)) values.push_back(row->*member);
  }
  return values;
}

void AddCounters(const Group& rows, Measurement& result) {
  std::map<std::string_view, std::vector<double>> counters;
  for (const JsonEntry* row : rows) {
    for (const auto& [name, value] : row->counters) counters[name].push_back(value);
  }
  for (const auto& [name, values] : counters) {
    result.counters.emplace(name, name == kSlowestRank ? MostFrequent(values) : Median(values));
    if (values.size() > 1) result.counter_spreads.emplace(name, RelativeSpread(values));
  }
}

void AddAggregatedSpread(const Group& group, Measurement& result) {
  if (const JsonEntry* deviation = FindAggregate(group, "stddev")) {
    result.spread = std::abs(deviation->seconds) / result.seconds;
  } else if (const JsonEntry* variation = FindAggregate(group, "cv")) {
    result.spread = std::abs(variation->seconds) / variation->seconds_per_unit;
  }
  if (!std::isnan(result.spread)) result.variation = result.spread;
}

Measurement Reduce(const Group& group) {
  Measurement result;
  for (const Status status : {Status::kFailed, Status::kSkipped}) {
    if (const auto row = std::ranges::find(group, status, &JsonEntry::status); row != group.end()) {
      result.status = status;
      result.note = (*row)->note;
      return result;
    }
  }
  Group timed = group;
  std::erase_if(timed, [](const JsonEntry* row) {
    return !row->aggregate.empty() || std::isnan(row->seconds);
  });
  for (const std::string_view centre : {"median", "mean"}) {
    const JsonEntry* row = timed.empty() ? FindAggregate(group, centre) : nullptr;
    if (row != nullptr && !std::isnan(row->seconds)) timed = {row};
  }
  const std::vector<double> times = Collect(timed, &JsonEntry::seconds);
  if (times.empty() || std::ranges::min(times) < kShortestSeconds ||
      std::ranges::max(times) > kLongestSeconds) {
    result.status = Status::kFailed;
    result.note = times.empty() ? "it has no time" : "its time is zero or out of range";
    return result;
  }
  result.note = timed.front()->note;
  result.seconds = Median(times);
  if (times.size() > 1) {
    result.variation = StandardDeviation(times) / Mean(times);
    result.spread = RelativeSpread(times);
  } else {
    AddAggregatedSpread(group, result);
  }
  const std::vector<double> means = Collect(timed, &JsonEntry::rank_mean_seconds);
  if (!means.empty()) result.rank_mean_seconds = Median(means);
  AddCounters(timed, result);
  return result;
}

// Google Benchmark numbers repetitions or follows them with aggregates.
bool IsAmbiguous(const Group& group) {
  return group.size() > 1 && std::ranges::all_of(group, [](const JsonEntry* row) {
           return row->aggregate.empty() && row->repetitions < 0 && row->repetition_index < 0;
         });
}

std::vector<Group> GroupByName(const std::vector<JsonEntry>& rows,
                               std::unordered_map<std::string_view, std::size_t>& numbers) {
  std::vector<Group> groups;
  for (const JsonEntry& row : rows) {
    const std::size_t number = numbers.try_emplace(row.name, groups.size()).first->second;
    if (number == groups.size()) groups.emplace_back();
    groups[number].push_back(&row);
  }
  return groups;
}

}  // namespace

std::vector<Measurement> Summarize(std::vector<JsonEntry> rows, Warnings& warnings) {
  ResolveAggregates(rows);
  std::unordered_map<std::string_view, std::size_t> names(rows.size());
  std::vector<Group> named = GroupByName(rows, names);
  std::vector<Measurement> results;
  results.reserve(named.size());
  std::vector<std::string_view> twins;
  std::vector<std::string_view> ambiguous;
  for (Group& of_name : named) {
    const std::string& name = of_name.front()->name;
    int ordinal = 0;
    for (const Group& group : SplitRegistrations(std::move(of_name))) {
      std::string& unique = results.emplace_back(Reduce(group)).name = name;
      if (IsAmbiguous(group)) ambiguous.emplace_back(name);
      if (++ordinal == 1) continue;
      if (ordinal == 2) twins.emplace_back(name);
      while (names.contains(unique = Format("{}#{}", name, ordinal))) ++ordinal;
    }
  }
  if (!twins.empty()) {
    warnings.push_back(Format("{} registered more than once, such as '{}'; the second ends in #2",
                              Count(twins.size(), "name"), Excerpt(twins.front())));
  }
  if (!ambiguous.empty()) {
    warnings.push_back(
        Format("{} on several unnumbered rows, such as '{}'; the rows are taken as repetitions",
               Count(ambiguous.size(), "name"), Excerpt(ambiguous.front())));
  }
  return results;
}

}  // namespace rankbench::compare
