#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/gate/rules.h"
#include "rankbench/tools/compare/model/rate.h"
#include "rankbench/tools/compare/model/table.h"
#include "rankbench/tools/compare/stats/judge.h"
#include "rankbench/tools/compare/stats/launch_effect.h"

namespace rankbench::compare {

// What is judged of a benchmark: its usual speed, and three measures of its stalls (stalls.h).
enum class Measure { kUsual, kMedian, kMean, kP95 };
inline constexpr std::array kMeasures = {Measure::kUsual, Measure::kMedian, Measure::kMean,
                                         Measure::kP95};
inline constexpr auto kMeasureNames =
    std::to_array<std::string_view>({"usual", "median", "mean", "p95"});

// A measure of stalls that regressed or looks worse.
struct Stall {
  Measure measure = Measure::kMean;
  bool is_confirmed = false;
  bool decides = false;  // The usual speed alone would not have given the benchmark its verdict.
  double change = 0;
  double low = 0;
  double high = 0;
  double error = kAbsent;  // As in Estimate.
};

// One side of one benchmark.
struct SideLevel {
  double seconds = kAbsent;      // The geometric mean over launches.
  double low_seconds = kAbsent;  // The range of the launches, or the spread of one's repetitions.
  double high_seconds = kAbsent;
  double value = kAbsent;  // Of the counter that is judged.
  Speed speed;
};

// How a benchmark follows the host's own speed.
struct Following {
  std::vector<std::pair<std::string, double>> slopes;  // On each reference row.
  double raw_change = 0;                               // With the host's drift left in.
};

struct Outcome {
  Name name;
  Verdict verdict = Verdict::kUnchanged;
  bool fails_gate = false;
  bool suspect = false;      // Worth a second look on fresh launches.
  bool looks_worse = false;  // It does not fail the gate, but keeps it from passing.
  bool breaks_limit = false;
  std::string note;
  std::string choice;  // How NCCL's choice has changed, such as "Tree/LL128 -> Ring/Simple".
  SideLevel baseline;
  SideLevel contender;
  std::string counter;  // What is judged, if not the time.
  bool higher_is_better = false;
  bool by_usual_time = false;  // Otherwise the times are medians.
  double threshold = 0;
  double change = kAbsent;  // Of what is judged: contender / baseline - 1.
  double low = kAbsent;
  double high = kAbsent;
  bool noise_known = false;
  int more_launches = 0;
  double error = kAbsent;  // Both are as in Estimate.
  double detectable = kAbsent;
  std::vector<Outlier> outliers;
  std::optional<Stall> stall;
  bool is_reference = false;
  std::optional<Following> following;  // If so, `change` and its interval are without the drift.

  // In a fleet: the outcomes of single hosts that fail the gate or look worse, and whether the
  // verdict rests on them alone.
  std::vector<Outcome> on_hosts;
  bool only_on_hosts = false;
  std::string host;  // Of such an outcome.

  double RawChange() const { return following ? following->raw_change : change; }
  // A change of what is judged: "12.3% slower", or for a counter "12.3% higher".
  std::string InWords(double share) const;
};

// A benchmark's results on each side, one per launch.
struct Case {
  using Results = std::span<const Row* const>;

  Name name;
  Results baseline;
  Results contender;
  Results noise;
  Policy policy;
  std::optional<CounterInfo> headline;
  bool counts = true;  // Both are as in Samples.
  bool is_reference = false;

  // What gives that measure, as Measured names it. Empty if the case is not judged by it.
  std::string_view CounterOf(Measure measure) const;
};

// The logarithms of what `policy` judges, or of `counter`, with the sign that makes a larger one
// worse.
std::vector<double> Oriented(Case::Results results, const Policy& policy,
                             std::string_view counter = "");

// `defaults`, but for the counter that the benchmark's family is judged by.
Policy PolicyOf(const Track& track, Policy defaults);

// Gets the index of a case and its samples of one measure before the test does, and may change
// them.
using Preparation = std::function<void(std::size_t, Measure, Samples&)>;

// The outcome of each case, without its limits.
std::vector<Outcome> JudgeCases(std::span<const Case> cases, const Design& design,
                                const Preparation& prepare);

bool HasAny(Case::Results results);

void SetVerdict(Verdict verdict, bool fails, std::string_view note, Outcome& outcome);

void AddNote(std::string_view note, Outcome& outcome);

}  // namespace rankbench::compare
