#include "rankbench/tools/compare/commands/sweep/tuning.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/regex.h"
#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// More would run for days, and are likelier a mistake.
constexpr std::size_t kMostCombinations = 1000;

using Stretch = std::span<const std::size_t>;  // Indices of benchmarks.

// The logarithm of the default's time over the candidate's, as the mean over the stretch, or that
// of a bound. kAbsent where the candidate timed none of it.
double LogSpeedUp(const Tuning& tuning, const Candidate& candidate, Stretch stretch,
                  double Outcome::* change = &Outcome::change) {
  std::vector<double> logarithms;
  for (const std::size_t i : stretch) {
    const auto found = candidate.outcomes.find(tuning.benchmarks[i].text());
    if (found != candidate.outcomes.end()) logarithms.push_back(-std::log1p(found->second.*change));
  }
  return logarithms.empty() ? kAbsent : Mean(logarithms);
}

// The candidates that timed some of the stretch, the fastest first.
std::vector<std::size_t> Ranking(const Tuning& tuning, Stretch stretch) {
  std::vector<std::size_t> ranking;
  std::vector<double> speed_ups;
  for (const Candidate& candidate : tuning.candidates) {
    speed_ups.push_back(LogSpeedUp(tuning, candidate, stretch));
    if (!std::isnan(speed_ups.back())) ranking.push_back(speed_ups.size() - 1);
  }
  std::ranges::stable_sort(ranking, std::greater(), [&](std::size_t c) { return speed_ups[c]; });
  return ranking;
}

// The candidates that beat the default by the threshold in one benchmark, and are within half of
// the threshold of the best.
std::set<std::size_t> Leaders(const Tuning& tuning, std::size_t benchmark) {
  const Stretch one(&benchmark, 1);
  const double threshold = std::log1p(tuning.threshold);
  double least = threshold;
  std::set<std::size_t> leaders;
  for (const std::size_t c : Ranking(tuning, one)) {
    const double speed_up = LogSpeedUp(tuning, tuning.candidates[c], one);
    if (speed_up <= least) break;
    least = std::max(least, speed_up - threshold / 2);
    leaders.insert(c);
  }
  return leaders;
}

// The candidate that was nominated for a benchmark, if fresh launches have confirmed it.
std::optional<std::size_t> Winner(const Tuning& tuning, std::size_t benchmark) {
  const std::string& name = tuning.benchmarks[benchmark].text();
  for (std::size_t c = 0; c < tuning.candidates.size(); ++c) {
    const Candidate& candidate = tuning.candidates[c];
    if (candidate.nominated.contains(name) && candidate.outcomes.contains(name) &&
        candidate.outcomes.at(name).verdict == Verdict::kImproved) {
      return c;
    }
  }
  return std::nullopt;
}

SizeRange RangeOf(const Tuning& tuning, Stretch stretch) {
  const auto could_gain = [&](const Candidate& candidate) {
    return LogSpeedUp(tuning, candidate, stretch, &Outcome::low) > std::log1p(tuning.threshold);
  };
  const bool is_open = !Leaders(tuning, stretch.front()).empty() ||
                       std::ranges::any_of(tuning.candidates, could_gain);
  const std::optional<std::size_t> winner = Winner(tuning, stretch.front());
  const Candidate& shown = tuning.candidates[winner.value_or(Ranking(tuning, stretch).front())];
  const auto gain = [&](double Outcome::* change) {
    return -std::expm1(-LogSpeedUp(tuning, shown, stretch, change));
  };
  return {.first = tuning.benchmarks[stretch.front()],
          .last = tuning.benchmarks[stretch.back()],
          .verdict = winner    ? Verdict::kImproved
                     : is_open ? Verdict::kInconclusive
                               : Verdict::kUnchanged,
          .settings = shown.settings,
          .gain = gain(&Outcome::change),
          .low = gain(&Outcome::high),
          .high = gain(&Outcome::low)};
}

}  // namespace

void AddVariable(std::string_view text, Variables& variables) {
  if (!Regex("^[A-Za-z_][A-Za-z0-9_]*=.").FoundIn(std::string(text))) {
    throw InputError(
        Format("--env takes a variable and its values, as in --env=NCCL_ALGO=Ring,Tree, not '{}'",
               Excerpt(text)));
  }
  const std::string name(text.substr(0, text.find('=')));
  std::vector<std::string>& values = variables[name];
  std::string value;
  for (const std::string_view part : Split(text.substr(name.size() + 1), ',')) {
    value += part;
    if (value.ends_with('\\')) {
      value.back() = ',';
    } else if (std::ranges::count(values, value) == 0) {
      values.push_back(std::exchange(value, ""));
    } else {
      throw InputError(Format("--env gives {} the value '{}' twice", name, Excerpt(value)));
    }
  }
  if (!value.empty()) throw InputError(Format("--env={} ends in a backslash", Excerpt(text)));
}

std::vector<Settings> Combinations(const Variables& variables) {
  std::vector<Settings> all(1);
  for (const auto& [name, values] : variables) {
    if (all.size() * values.size() > kMostCombinations) {
      throw InputError(Format("--env makes more than {} combinations", kMostCombinations));
    }
    for (const Settings& earlier : std::exchange(all, {})) {
      for (const std::string& value : values) {
        all.push_back(earlier);
        if (!value.empty()) all.back()[name] = value;
      }
    }
  }
  std::erase(all, Settings());
  return all;
}

std::string DescribeSettings(const Settings& settings) {
  std::vector<std::string> words;
  words.reserve(settings.size());
  for (const auto& [name, value] : settings) words.push_back(Format("{}={}", name, value));
  return words.empty() ? "default" : Join(words, " ");
}

// Settings that are equally fast would take turns in the lead by chance. So a stretch of sizes goes
// on while some candidate is among the leaders at all of them, and the best of those gets it.
void Tuning::Nominate() {
  for (const std::vector<std::size_t>& sweep : FindSweeps(benchmarks)) {
    for (auto first = sweep.begin(), end = first; first != sweep.end(); first = end) {
      std::set<std::size_t> leaders = Leaders(*this, *first);
      for (end = first + 1; end != sweep.end(); ++end) {
        std::set<std::size_t> still = Leaders(*this, *end);
        std::erase_if(still, [&](std::size_t c) { return !leaders.contains(c); });
        if (still.empty()) break;
        leaders = std::move(still);
      }
      const Stretch stretch(first, end);
      for (const std::size_t c : Ranking(*this, stretch)) {
        if (!leaders.contains(c)) continue;
        for (const std::size_t i : stretch) candidates[c].nominated.insert(benchmarks[i].text());
        break;
      }
    }
  }
}

std::vector<SizeRange> Tuning::Ranges() const {
  const auto result_of = [&](std::size_t benchmark) -> std::optional<int> {
    if (Ranking(*this, {&benchmark, 1}).empty()) return std::nullopt;
    if (const auto winner = Winner(*this, benchmark)) return static_cast<int>(*winner);
    // A gain that is not confirmed must not vanish in the mean of a long range.
    return Leaders(*this, benchmark).empty() ? -1 : -2;
  };
  std::vector<SizeRange> ranges;
  for (const std::vector<std::size_t>& stretch :
       FoldNeighbours(FindSweeps(benchmarks), result_of)) {
    ranges.push_back(RangeOf(*this, stretch));
  }
  return ranges;
}

Decision Tuning::Decide() const {
  const std::vector<SizeRange> ranges = Ranges();
  const auto has = [&](Verdict verdict) {
    return std::ranges::count(ranges, verdict, &SizeRange::verdict) > 0;
  };
  if (!crashes.empty() || ranges.empty()) return Decision::kFail;
  return has(Verdict::kInconclusive) && !has(Verdict::kImproved) ? Decision::kUndecided
                                                                 : Decision::kPass;
}

}  // namespace rankbench::compare
