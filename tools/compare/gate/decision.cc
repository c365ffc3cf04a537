// What a comparison's outcomes add up to: pass, fail or undecided.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

bool WasJudged(const Outcome& outcome) {
  const Verdict verdict = outcome.verdict;
  return !std::isnan(outcome.change) || verdict == Verdict::kUnchanged ||
         verdict == Verdict::kImproved || verdict == Verdict::kInconclusive;
}

// The drivers and libraries in which the two sides differ.
std::string VersionsCompared(const Comparison& comparison) {
  std::vector<std::string> changes;
  for (const ContextChange& change : comparison.context_changes) {
    if (change.key.ends_with("_version") && IsSetting(change.key)) {
      changes.push_back(change.Describe());
    }
  }
  return changes.empty() ? "equal versions" : Join(changes, ", ");
}

// Fresh launches clear a suspect by showing less. They do not by lacking its time, by being too
// noisy to show anything, nor by setting aside a slow launch, which is the fault come again.
// Launches are numbered as in Samples.
void TakeSecondLook(const Outcome& fresh, std::size_t first_contender, Outcome& outcome) {
  const bool was_worse = (outcome.fails_gate || outcome.looks_worse) && !fresh.is_reference;
  if (!WasJudged(fresh) && !fresh.fails_gate) {
    outcome.looks_worse = !outcome.fails_gate && (outcome.looks_worse || !outcome.is_reference);
    AddNote("the fresh launches could not judge it", outcome);
    return;
  }
  const double first = outcome.change;
  const bool recurs = std::ranges::any_of(fresh.outliers, [&](const Outlier& outlier) {
    return outlier.launch >= first_contender && outlier.distance > 0;
  });
  outcome = fresh;
  if (was_worse && recurs && !fresh.fails_gate) {
    SetVerdict(Verdict::kInconclusive, false, "a slow launch came again", outcome);
    outcome.suspect = true;
  }
  outcome.looks_worse |= was_worse && outcome.suspect && outcome.verdict == Verdict::kInconclusive;
  if (!std::isnan(first)) {
    AddNote(Format("on fresh launches, after {} at first", outcome.InWords(first)), outcome);
  }
}

}  // namespace

int ExitStatusOf(Decision decision, bool allow_undecided) {
  if (decision == Decision::kFail) return kExitFailed;
  return decision == Decision::kPass || allow_undecided ? kExitOk : kExitUndecided;
}

const Outcome* Comparison::SlowerHost() const {
  if (paired) return nullptr;  // Reference rows are then judged like any other.
  const Outcome* slowest = nullptr;
  for (const Outcome& row : references) {
    const bool is_slower = !row.only_on_hosts && (row.looks_worse || row.fails_gate);
    if (is_slower && (slowest == nullptr || row.change > slowest->change)) slowest = &row;
  }
  // It does not matter if --filter leaves only benchmarks that do not feel it.
  const bool is_felt = std::ranges::any_of(outcomes, [](const Outcome& outcome) {
    return outcome.is_reference ? outcome.looks_worse
                                : outcome.following && outcome.counter.empty() &&
                                      outcome.RawChange() > outcome.threshold;
  });
  return is_felt ? slowest : nullptr;
}

std::optional<Doubt> Comparison::FindDoubt() const {
  // Reference rows come along with whatever was selected, so beside others they vouch for nothing.
  const bool only_references = std::ranges::all_of(outcomes, &Outcome::is_reference);
  std::size_t judged = 0;
  std::size_t inconclusive = 0;
  std::size_t broken = 0;  // Failures that pass the gate, and leave no time to judge.
  for (const Outcome& outcome : outcomes) {
    if (outcome.is_reference && !only_references) continue;
    judged += WasJudged(outcome) ? 1 : 0;
    broken += outcome.verdict == Verdict::kFailed && !WasJudged(outcome) ? 1 : 0;
    inconclusive += outcome.verdict == Verdict::kInconclusive ? 1 : 0;
  }
  if (judged == 0) return Doubt::kNothingJudged;
  if (!lost_launches.empty()) return Doubt::kLostLaunches;
  if (flaw) return Doubt::kFlaw;
  if (SlowerHost() != nullptr) return Doubt::kSlowerHost;
  if (std::ranges::any_of(outcomes, [&](const Outcome& outcome) { return IsDoubtful(outcome); })) {
    return Doubt::kLooksWorse;
  }
  if (2 * (inconclusive + broken) > judged + broken) return Doubt::kMostlyInconclusive;
  return std::nullopt;
}

Decision Comparison::Decide() const {
  if (!problems.empty() ||
      std::ranges::any_of(outcomes, [&](const Outcome& outcome) { return Fails(outcome); })) {
    return Decision::kFail;
  }
  return FindDoubt() ? Decision::kUndecided : Decision::kPass;
}

std::optional<GateOptions> OptionsToConfirm(const Comparison& comparison, GateOptions options) {
  options.design = kConfirmation;
  options.suspects.emplace();
  for (const Outcome& outcome : comparison.outcomes) {
    if (outcome.suspect) options.suspects->insert(outcome.name.text());
  }
  const bool broke =
      std::ranges::count(comparison.problems, Problem::Kind::kBrokenLaunch, &Problem::kind) > 0;
  if (broke || options.suspects->empty()) return std::nullopt;
  return options;
}

void Confirm(Comparison& comparison, const Comparison& fresh) {
  comparison.problems.insert(comparison.problems.end(), fresh.problems.begin(),
                             fresh.problems.end());
  // A driver or a library may have been replaced in between, as before a --resume.
  if (!fresh.outcomes.empty() && VersionsCompared(fresh) != VersionsCompared(comparison)) {
    comparison.problems.push_back(
        {Problem::Kind::kMixedSide,
         Format("the first launches compared {}, but their confirmation {}. Run ab anew",
                VersionsCompared(comparison), VersionsCompared(fresh))});
    return;
  }
  std::unordered_map<std::string_view, const Outcome*> second;
  for (const Outcome& outcome : fresh.outcomes) second.emplace(outcome.name.text(), &outcome);
  std::size_t suspects = 0;
  for (Outcome& outcome : comparison.outcomes) {
    const auto again = second.find(outcome.name.text());
    if (again == second.end()) continue;
    const bool broke = again->second->fails_gate && again->second->verdict != Verdict::kRegressed;
    if (!outcome.suspect && !broke) continue;
    suspects += outcome.suspect ? 1 : 0;
    TakeSecondLook(*again->second, fresh.baseline.launches, outcome);
  }
  if (!fresh.outcomes.empty()) comparison.references = fresh.references;
  const auto add_new = [](const std::vector<std::string>& more, std::vector<std::string>& lines) {
    for (const std::string& line : more) {
      if (std::ranges::count(lines, line) == 0) lines.push_back(line);
    }
  };
  if (comparison.lost_launches.empty()) comparison.lost_launches = fresh.lost_launches;
  if (!comparison.flaw) comparison.flaw = fresh.flaw;
  add_new(fresh.caveats, comparison.caveats);
  add_new(fresh.stored_findings, comparison.stored_findings);
  comparison.notes.push_back(Format("{} went to {} more a side, and those launches alone decide.",
                                    Count(suspects, "suspect"), fresh.contender.launches));
}

}  // namespace rankbench::compare
