#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/gate/fleet.h"
#include "rankbench/tools/compare/gate/launch_checks.h"
#include "rankbench/tools/compare/gate/outcome.h"
#include "rankbench/tools/compare/gate/pairs.h"

namespace rankbench::compare {

// --filter. As with --benchmark_filter, a leading minus selects what does not match.
class Filter {
 public:
  Filter() = default;
  explicit Filter(const std::string& text);

  bool Admits(std::string_view name) const {
    return !pattern_ || pattern_->FoundIn(std::string(name)) != negated_;
  }

 private:
  bool negated_ = false;
  std::optional<Regex> pattern_;
};

// A launch that `ab` or `sweep` has set aside, because it did not end well.
struct Crash {
  std::string path;  // Of what it left of its result. The crash counts as long as this file exists.
  std::string log;
  std::string ending;          // Such as "SIGSEGV". Release 0.2.0 did not keep it.
  bool is_violent = false;     // It ended by a signal, or hung.
  bool in_comparison = false;  // It was launched in turns with the other side.

  std::string Describe() const;
};

struct Sides {
  std::string baseline_label;
  std::string contender_label;
  std::vector<Launch> baseline;
  std::vector<Launch> contender;
  std::vector<Launch> noise;
  // A side that has crashes may have no launches.
  std::vector<Crash> baseline_crashes;
  std::vector<Crash> contender_crashes;
};

struct GateOptions {
  Policy defaults;
  Rules rules;
  Filter filter;
  bool strict = false;
  bool allow_undecided = false;
  bool force = false;
  std::optional<Design> design;  // Otherwise the dates tell.
  // In a confirmation, the benchmarks to confirm.
  std::optional<std::set<std::string, std::less<>>> suspects;
};

struct SideSummary {
  std::string label;
  std::size_t launches = 0;
  std::string hardware;
};

// What fails the gate, whatever the benchmarks did.
struct Problem {
  enum class Kind { kBrokenLaunch, kMixedSide, kMissingHost };

  Kind kind = Kind::kBrokenLaunch;
  std::string text;
  std::size_t count = 1;  // Of the things of its kind that it stands for.
  std::string cause;      // Why a launch broke, in a few words.
};

enum class Decision { kPass, kFail, kUndecided };
inline constexpr auto kDecisionNames =
    std::to_array<std::string_view>({"pass", "fail", "undecided"});

constexpr std::string_view NameOf(Decision decision) {
  return kDecisionNames.at(static_cast<std::size_t>(decision));
}

int ExitStatusOf(Decision decision, bool allow_undecided);

// Why a comparison in which nothing fails does not pass either.
enum class Doubt {
  kNothingJudged,
  kLostLaunches,
  kFlaw,
  kSlowerHost,
  kLooksWorse,
  kMostlyInconclusive
};

struct Comparison {
  SideSummary baseline;
  SideSummary contender;
  double threshold = 0;
  double separation = 1;
  bool paired = false;
  bool strict = false;
  bool allow_undecided = false;
  std::vector<ContextChange> context_changes;
  std::vector<HostChanges> host_changes;     // Of the hosts that fail on their own.
  std::vector<std::string> stored_findings;  // What the launches themselves found wrong.
  std::vector<Outcome> outcomes;
  std::vector<Outcome> references;  // The host's own speed, even where --filter leaves it out.
  std::vector<Problem> problems;
  std::string lost_launches;  // What `ab` ran or was to run, and the sides lack.
  std::optional<Flaw> flaw;
  std::vector<std::string> caveats;  // Reasons to doubt the verdict.
  std::vector<std::string> notes;    // How it was reached.

  bool Fails(const Outcome& outcome) const {
    return outcome.fails_gate || (strict && outcome.verdict == Verdict::kInconclusive);
  }
  // Whether it looks worse in itself. A reference row that does so speaks of the host instead.
  bool IsDoubtful(const Outcome& outcome) const {
    return outcome.looks_worse && (!outcome.is_reference || paired || !outcome.on_hosts.empty());
  }
  Decision Decide() const;
  std::optional<Doubt> FindDoubt() const;  // The weightiest.

  // The reference row that is too much slower to pass for drift, if benchmarks are slower with it.
  const Outcome* SlowerHost() const;

  // Over the benchmarks that time some work on both sides and did not fail, without references.
  double GeomeanChange() const;
};

// How the sides ran, as far as their files tell.
Design DesignOf(const Launches& baseline, const Launches& contender);

// The outcome of each case, for the launches of `fleet` and `pairs`. Every command that sets two
// groups of launches against each other gets its verdicts here.
std::vector<Outcome> JudgeSides(std::span<const Case> cases, const Fleet& fleet, const Pairs& pairs,
                                Design design);

// Throws InputError if the sides cannot be compared.
Comparison Compare(Sides sides, GateOptions options, Warnings& warnings);

// The options for fresh launches that are to decide the suspects of `comparison`. Empty if it has
// none, or if a launch broke, since no more launches could then make it pass.
std::optional<GateOptions> OptionsToConfirm(const Comparison& comparison, GateOptions options);

// Lets `fresh`, a comparison of new launches, decide the suspects of `comparison`.
void Confirm(Comparison& comparison, const Comparison& fresh);

// Keeps the benchmarks that match `pattern`, with `replacement` in place of the match, as the
// filters of Google Benchmark's compare.py do. Throws InputError.
void SelectAndRename(std::vector<Launch>& launches, const Regex& pattern,
                     std::string_view replacement);

}  // namespace rankbench::compare
