// What `rankbench-compare sweep` makes of its launches: which settings are worth a second look, and
// which of them win at which sizes.

#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/gate/comparison.h"

namespace rankbench::compare {

// The values to try for each environment variable. An empty one leaves the variable unset.
using Variables = std::map<std::string, std::vector<std::string>>;

// Values by variable.
using Settings = std::map<std::string, std::string>;

// Adds what one --env=NAME=A,B says. Throws InputError.
void AddVariable(std::string_view text, Variables& variables);

// Every combination of the values, but for the default, which sets nothing. Throws InputError.
std::vector<Settings> Combinations(const Variables& variables);

// "NCCL_ALGO=Tree NCCL_PROTO=LL", or "default".
std::string DescribeSettings(const Settings& settings);

// One combination, against the default.
struct Candidate {
  Settings settings;
  std::string failure;  // Why it is out of the sweep, if it is.
  bool crashed = false;
  std::map<std::string, Outcome> outcomes;  // Of the benchmarks that both sides timed, by name.
  std::set<std::string, std::less<>> nominated;  // Those among them in which it looked best.
};

// Neighbouring sizes with one result. Its figures are geometric means over the sizes. So are the
// bounds, as if the sizes' errors all went the same way.
struct SizeRange {
  Name first;
  Name last;
  // kImproved for a winner, kUnchanged where the default is as good, and otherwise kInconclusive.
  Verdict verdict = Verdict::kUnchanged;
  Settings settings;  // The winner's, or else those that came closest.
  double gain = 0;    // The share of the default's time that they save.
  double low = 0;     // The 95% interval of the gain.
  double high = 0;
};

struct Tuning {
  double threshold = 0;
  int launches = 0;
  int confirmations = 0;         // Zero if nothing was nominated.
  std::vector<Name> benchmarks;  // The default's.
  std::vector<Candidate> candidates;
  std::vector<std::pair<Settings, Crash>> crashes;  // By a signal, under those settings.
  bool paired = false;                              // The confirmation's launches were.
  std::string why_not_paired;

  // For each benchmark, nominates one candidate that looks faster by more than the threshold.
  void Nominate();

  // Once the outcomes of the nominated candidates are those of fresh launches.
  std::vector<SizeRange> Ranges() const;

  // It fails on a crash, or if nothing could be compared. It is undecided if there is no winner,
  // and noise could hide one.
  Decision Decide() const;
};

}  // namespace rankbench::compare
