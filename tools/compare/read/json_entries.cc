#include "rankbench/tools/compare/read/json_entries.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "rankbench/tools/compare/model/format.h"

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

// Gives every aggregate its `aggregate` and its benchmark's name, also in files from before Google
// Benchmark 1.5, which mark aggregates by a suffix alone. Removes those that say nothing of a
// benchmark's time or spread: fits of complexity, and custom statistics such as "min".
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

using Group = std::vector<JsonEntry*>;

// Splits the rows of one name and one family index wherever they start over.
void SplitRestarts(std::span<JsonEntry* const> rows, std::vector<Group>& groups) {
  const bool aggregated_twice = std::ranges::count_if(rows, [](const JsonEntry* row) {
                                  return row->aggregate == "mean";
                                }) > 1;
  std::unordered_set<int> indices;
  std::unordered_set<std::string_view> aggregates;
  int repetitions = 0;
  groups.emplace_back();
  for (JsonEntry* row : rows) {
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

// Google Benchmark numbers repetitions or follows them with aggregates.
bool IsAmbiguous(const Group& group) {
  return group.size() > 1 && std::ranges::all_of(group, [](const JsonEntry* row) {
           return row->aggregate.empty() && row->repetitions < 0 && row->repetition_index < 0;
         });
}

std::vector<Group> GroupByName(std::vector<JsonEntry>& rows,
                               std::unordered_map<std::string_view, std::size_t>& numbers) {
  std::vector<Group> groups;
  for (JsonEntry& row : rows) {
    const std::size_t number = numbers.try_emplace(row.name, groups.size()).first->second;
    if (number == groups.size()) groups.emplace_back();
    groups[number].push_back(&row);
  }
  return groups;
}

// Moves the records out of the entries.
Result Assemble(const Group& group, const Name& name) {
  Result result{.name = name, .note = group.front()->note};
  for (const Status status : {Status::kFailed, Status::kSkipped}) {
    if (const auto row = std::ranges::find(group, status, &JsonEntry::status); row != group.end()) {
      result.status = status;
      result.note = (*row)->note;
      return result;
    }
  }
  for (JsonEntry* row : group) {
    if (row->is_ratio()) row->seconds /= row->seconds_per_unit;
    Record& record = *row;
    (record.aggregate.empty() ? result.repetitions : result.aggregates)
        .push_back(std::move(record));
  }
  return result;
}

}  // namespace

std::vector<Result> GroupEntries(std::vector<JsonEntry> entries, NameCache& names,
                                 Warnings& warnings) {
  ResolveAggregates(entries);
  if (const auto bare = std::ranges::count_if(entries, &JsonEntry::lacks_unit)) {
    warnings.push_back(
        Format("no time_unit in {}, so the times are taken as nanoseconds", Count(bare, "row")));
  }
  std::unordered_map<std::string_view, std::size_t> taken(entries.size());
  std::vector<Group> named = GroupByName(entries, taken);
  std::vector<Result> results;
  results.reserve(named.size());
  std::vector<std::string_view> twins;
  std::vector<std::string_view> ambiguous;
  for (Group& of_name : named) {
    const std::string& name = of_name.front()->name;
    int ordinal = 0;
    for (const Group& group : SplitRegistrations(std::move(of_name))) {
      if (IsAmbiguous(group)) ambiguous.emplace_back(name);
      std::string unique = name;
      if (++ordinal == 2) twins.emplace_back(name);
      while (ordinal > 1 && taken.contains(unique = Format("{}#{}", name, ordinal))) ++ordinal;
      results.push_back(Assemble(group, names.Get(unique)));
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
