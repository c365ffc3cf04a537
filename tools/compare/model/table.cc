#include "rankbench/tools/compare/model/table.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/rate.h"

namespace rankbench::compare {
namespace {

bool IsRunLength(std::string_view part) {
  return part.starts_with("iterations:") || part.starts_with("repeats:") ||
         part.starts_with("min_time:") || part.starts_with("min_warmup_time:");
}

std::string WithoutRunLength(std::string_view name) {
  std::string kept;
  for (const std::string_view part : Split(name, '/')) {
    if (!IsRunLength(part)) {
      kept.append("/").append(part);
    } else if (const std::size_t mark = part.find('#'); mark != std::string_view::npos) {
      kept += part.substr(mark);  // It marks a name's second registration.
    }
  }
  return kept;
}

class Aligner {
 public:
  explicit Aligner(std::size_t launches) : launches_(launches) {}

  // Exact names go first, so that one launch may hold a benchmark at two run lengths.
  void Add(const Launch& launch, std::size_t column) {
    std::vector<const Row*> unmatched;
    for (std::size_t i = 0; i < launch.rows.size(); ++i) {
      const Row& result = launch.rows[i];
      if (Track* track = FindExact(result.name.text(), i)) {
        Place(result, launch, column, *track);
      } else {
        unmatched.push_back(&result);
      }
    }
    for (const Row* result : unmatched) {
      Track* track = column > 0 ? FindAlike(result->name.text()) : nullptr;
      if (track == nullptr || track->results[column] != nullptr) {
        track = &tracks_.emplace_back(Track{result->name, std::vector<const Row*>(launches_)});
      }
      Place(*result, launch, column, *track);
    }
  }

  std::vector<Track> Finish() && { return std::move(tracks_); }

 private:
  // The first launch that measured a benchmark describes it.
  static void Place(const Row& result, const Launch& launch, std::size_t column, Track& track) {
    track.results[column] = &result;
    if (track.is_described || (result.counters.empty() && launch.families.empty())) return;
    const FamilyInfo family = launch.Describe(result.name.family());
    track.headline = HeadlineOf(result, family);
    if (!family.judged.empty()) track.judged = family.Counter(family.judged);
    track.least_threshold = family.least_threshold;
    track.is_described = !result.counters.empty();
  }

  // Launches mostly list their benchmarks in one order, so the indices are made only when needed.
  Track* FindExact(std::string_view name, std::size_t guess) {
    if (guess < tracks_.size() && tracks_[guess].name.text() == name) return &tracks_[guess];
    for (; named_ < tracks_.size(); ++named_) by_name_.emplace(tracks_[named_].name.text(), named_);
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &tracks_[found->second];
  }

  Track* FindAlike(std::string_view name) {
    for (; stripped_ < tracks_.size(); ++stripped_) {
      by_work_.emplace(WithoutRunLength(tracks_[stripped_].name.text()), stripped_);
    }
    const auto found = by_work_.find(WithoutRunLength(name));
    return found == by_work_.end() ? nullptr : &tracks_[found->second];
  }

  std::size_t launches_;
  std::vector<Track> tracks_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
  std::unordered_map<std::string, std::size_t> by_work_;
  std::size_t named_ = 0;  // How many tracks are in each index.
  std::size_t stripped_ = 0;
};

}  // namespace

const CounterInfo* JudgedCounter(const Track& track) {
  return track.judged && track.judged->better != Better::kNeither ? &*track.judged : nullptr;
}

std::vector<Track> Align(const Launches& launches) {
  Aligner aligner(launches.size());
  for (std::size_t column = 0; column < launches.size(); ++column) {
    aligner.Add(*launches[column], column);
  }
  return std::move(aligner).Finish();
}

double Measured(const Row* result, std::string_view counter) {
  if (result == nullptr || result->status != Status::kMeasured) return kAbsent;
  if (counter == kRealTime) return result->seconds;
  if (counter == kUsualTime) return result->usual_seconds;
  if (counter == kMeanTime) return result->mean_seconds;
  const auto found = result->counters.find(counter);
  return found == result->counters.end() ? kAbsent : found->second;
}

std::vector<double> ValuesOf(std::span<const Row* const> results, std::string_view counter) {
  std::vector<double> values;
  for (const Row* result : results) {
    if (const double value = Measured(result, counter); !std::isnan(value)) values.push_back(value);
  }
  return values;
}

bool HasNoWork(std::span<const Row* const> results) {
  return std::ranges::any_of(results,
                             [](const Row* result) { return Measured(result, kNoWork) > 0; });
}

double TypicalValue(std::span<const Row* const> results, std::string_view counter) {
  std::vector<double> values = ValuesOf(results, counter);
  if (values.empty()) return kAbsent;
  if (values.size() == 1) return values.front();
  if (std::ranges::min(values) <= 0) return Mean(values);
  for (double& value : values) value = std::log(value);
  return std::exp(Mean(values));
}

std::vector<double> Logarithms(std::span<const Row* const> results, std::string_view counter) {
  std::vector<double> logarithms;
  logarithms.reserve(results.size());
  for (const Row* result : results) {
    const double value = Measured(result, counter);
    logarithms.push_back(value > 0 ? std::log(value) : kAbsent);
  }
  return logarithms;
}

std::vector<double> Present(std::span<const double> values) {
  std::vector<double> present(values.begin(), values.end());
  std::erase_if(present, [](double value) { return std::isnan(value); });
  return present;
}

double MedianOfPresent(std::span<const double> values) {
  const std::vector<double> present = Present(values);
  return present.empty() ? kAbsent : Median(present);
}

}  // namespace rankbench::compare
