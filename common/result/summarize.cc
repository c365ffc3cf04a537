// Result::Summary: how the repetitions of a benchmark become its row, in both programs.

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/result/known_families.h"
#include "rankbench/common/result/result.h"

namespace rankbench {
namespace {

// Beyond these a time is a fault, and ratios of two times could overflow.
constexpr double kShortestSeconds = 1e-30;
constexpr double kLongestSeconds = 1e30;

const Record* FindAggregate(const Result& result, std::string_view aggregate) {
  const auto found = std::ranges::find(result.aggregates, aggregate, &Record::aggregate);
  return found == result.aggregates.end() ? nullptr : &*found;
}

std::vector<const Record*> TimedRecords(const Result& result) {
  std::vector<const Record*> timed;
  for (const Record& record : result.repetitions) {
    if (!std::isnan(record.seconds)) timed.push_back(&record);
  }
  for (const std::string_view centre : {"median", "mean"}) {
    const Record* record = timed.empty() ? FindAggregate(result, centre) : nullptr;
    if (record != nullptr && !std::isnan(record->seconds)) timed = {record};
  }
  return timed;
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

double MeanOfFasterHalf(std::vector<double> times) {
  std::ranges::sort(times);
  return Mean(std::span(times).first((times.size() + 1) / 2));
}

void AddCounters(std::span<const Record* const> records, Row& summary) {
  std::map<std::string_view, std::vector<double>> counters;
  for (const Record* record : records) {
    for (const auto& [name, value] : record->counters) {
      if (!std::isnan(value)) counters[name].push_back(value);
    }
  }
  for (const auto& [name, values] : counters) {
    summary.counters.emplace(name, name == kSlowestRank ? MostFrequent(values) : Median(values));
    if (values.size() > 1) summary.counter_spreads.emplace(name, RelativeSpread(values));
  }
}

// The median entry has what only all repetitions together can give: counters such as the gain over
// another benchmark, and the percentiles of the operations of all slices.
void AddOverallCounters(const Result& result, Row& summary) {
  const Record* median = FindAggregate(result, "median");
  if (median == nullptr) return;
  for (const auto& [name, value] : median->counters) {
    const bool is_percentile = name.size() == 6 && name.starts_with('p') && name.ends_with("_ms");
    if (is_percentile || !summary.counters.contains(name)) summary.counters[name] = value;
  }
}

void AddAggregatedSpread(const Result& result, Row& summary) {
  if (const Record* deviation = FindAggregate(result, "stddev")) {
    summary.spread = std::abs(deviation->seconds) / summary.seconds;
  } else if (const Record* variation = FindAggregate(result, "cv")) {
    summary.spread = std::abs(variation->seconds);
  }
  if (!std::isnan(summary.spread)) summary.variation = summary.spread;
  if (const Record* mean = FindAggregate(result, "mean")) summary.mean_seconds = mean->seconds;
}

}  // namespace

Row Result::Summary(bool in_slices) const {
  Row summary{name, status, note};
  if (status != Status::kMeasured) return summary;
  const std::vector<const Record*> timed = TimedRecords(*this);
  std::vector<double> times;
  times.reserve(timed.size());
  for (const Record* record : timed) times.push_back(record->seconds);
  if (times.empty() || std::ranges::min(times) < kShortestSeconds ||
      std::ranges::max(times) > kLongestSeconds) {
    summary.status = Status::kFailed;
    summary.note = times.empty() ? "it has no time" : "its time is zero or out of range";
    return summary;
  }
  summary.seconds = Median(times);
  if (in_slices && timed.front()->aggregate.empty()) {
    summary.usual_seconds = MeanOfFasterHalf(times);
  }
  if (times.size() > 1) {
    summary.mean_seconds = Mean(times);
    summary.variation = StandardDeviation(times) / summary.mean_seconds;
    summary.spread = RelativeSpread(times);
    summary.bounds = BoundsOfMedian(times);
    summary.repetition_seconds = std::move(times);
  } else {
    AddAggregatedSpread(*this, summary);
  }
  AddCounters(timed, summary);
  AddOverallCounters(*this, summary);
  if (note == kNoWorkLabel) summary.counters.emplace(kNoWork, 1);
  return summary;
}

}  // namespace rankbench
