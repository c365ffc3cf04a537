#pragma once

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
  std::string name;
  Name parts;
  Verdict verdict = Verdict::kUnchanged;
  bool fails_gate = false;
  bool suspect = false;  // Worth a second look on fresh launches.
  bool breaks_limit = false;
  std::string note;
  std::string choice;  // How NCCL's choice has changed, such as "Tree/LL128 -> Ring/Simple".
  SideLevel baseline;
  SideLevel contender;
  std::string counter;  // What is judged, if not the time.
  double threshold = 0;
  double change = kAbsent;  // Of what is judged: contender / baseline - 1.
  double low = kAbsent;
  double high = kAbsent;
  bool noise_known = false;
  int more_launches = 0;
  double error = kAbsent;  // Both are as in Estimate.
  double detectable = kAbsent;
  std::vector<Outlier> outliers;
  bool is_reference = false;
  std::optional<Following> following;  // If so, `change` and its interval are without the drift.

  // In a fleet: the outcomes of single hosts that fail the gate, and whether only they do.
  std::vector<Outcome> on_hosts;
  bool only_on_hosts = false;
  std::string host;  // Of such an outcome.

  double RawChange() const { return following ? following->raw_change : change; }
};

// A benchmark's results on each side, one per launch.
struct Case {
  using Results = std::span<const Row* const>;

  std::string_view name;
  Name parts;
  Results baseline;
  Results contender;
  Results noise;
  Policy policy;
  std::optional<CounterInfo> headline;
  bool counts = true;  // Both are as in Samples.
  bool is_reference = false;
};

// The outcome of each case, without its limits. `prepare` gets the index and the samples of each
// case that needs the statistical test, and may change them.
std::vector<Outcome> JudgeCases(std::span<const Case> cases, const Design& design,
                                const std::function<void(std::size_t, Samples&)>& prepare);

bool HasAny(Case::Results results);

// The logarithms of what `policy` judges, with the sign that makes a larger one worse.
std::vector<double> Oriented(Case::Results results, const Policy& policy);

void SetVerdict(Verdict verdict, bool fails, std::string_view note, Outcome& outcome);

void AddNote(std::string_view note, Outcome& outcome);

}  // namespace rankbench::compare
