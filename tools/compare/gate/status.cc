#include "rankbench/tools/compare/gate/status.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

struct Tally {
  std::size_t measured = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  const Row* sample = nullptr;  // One that failed, or else one that was skipped, or else any.

  std::size_t total() const { return measured + failed + skipped; }
};

Tally TallyOf(Case::Results results) {
  Tally tally;
  for (const Row* result : results) {
    if (result == nullptr) continue;
    ++(result->status == Status::kMeasured ? tally.measured
       : result->status == Status::kFailed ? tally.failed
                                           : tally.skipped);
    if (tally.sample == nullptr || result->status > tally.sample->status) tally.sample = result;
  }
  return tally;
}

// Whether a larger share of the contender's launches has the fault than of the baseline's.
bool IsMoreOften(std::size_t Tally::* fault, const Tally& before, const Tally& after) {
  return after.*fault * before.total() > before.*fault * after.total();
}

// An error's words, without the ranks, sizes and addresses that differ from launch to launch.
std::set<std::string> KindsOfFailure(Case::Results results) {
  std::set<std::string> kinds;
  for (const Row* result : results) {
    if (result == nullptr || result->status != Status::kFailed) continue;
    std::string kind;
    for (const std::string_view word : Words(result->note)) {
      if (std::ranges::none_of(word, IsDigit)) kind += word;
    }
    kinds.insert(std::move(kind));
  }
  return kinds;
}

// A failure passes only if the baseline failed as often, and in the same way.
void DecideFailed(const Case& benchmark, const Tally& before, const Tally& after,
                  Outcome& outcome) {
  const bool is_alike = std::ranges::includes(KindsOfFailure(benchmark.baseline),
                                              KindsOfFailure(benchmark.contender));
  const bool is_new =
      !is_alike || (before.measured > 0 && IsMoreOften(&Tally::failed, before, after));
  SetVerdict(Verdict::kFailed, is_new && !benchmark.policy.may_fail, after.sample->note, outcome);
  if (after.failed < after.total()) {
    AddNote(Format("in {} of {} launches", after.failed, after.total()), outcome);
  }
  if (before.failed > 0) {
    AddNote(is_alike ? "failed in the baseline too" : "failed otherwise in the baseline", outcome);
  }
}

void DecideNotRun(const Tally& before, const Tally& after, const Policy& policy, Outcome& outcome) {
  const bool excused = policy.may_be_missing || (after.skipped == 0 && policy.may_be_absent);
  if (before.measured > 0) {
    SetVerdict(Verdict::kMissing, !excused,
               after.skipped > 0 ? "now skipped: " + after.sample->note : "", outcome);
  } else if (after.skipped + before.skipped > 0) {
    SetVerdict(Verdict::kSkipped, false, (after.skipped > 0 ? after : before).sample->note,
               outcome);
  } else {
    SetVerdict(Verdict::kMissing, !excused, "failed in the baseline", outcome);
  }
}

}  // namespace

bool IsMostlyAbsent(const Case& benchmark, std::size_t before, std::size_t after) {
  return !benchmark.policy.may_be_absent &&
         5 * after * benchmark.baseline.size() < 4 * before * benchmark.contender.size();
}

bool DecideByStatus(const Case& benchmark, Outcome& outcome) {
  const Policy& policy = benchmark.policy;
  const Tally before = TallyOf(benchmark.baseline);
  const Tally after = TallyOf(benchmark.contender);
  if (after.failed > 0) {
    DecideFailed(benchmark, before, after, outcome);
  } else if (after.measured == 0) {
    DecideNotRun(before, after, policy, outcome);
  } else if (before.measured == 0) {
    outcome.verdict = Verdict::kNew;
    if (before.total() > 0) {
      outcome.note = before.failed > 0 ? "failed in the baseline" : "skipped in the baseline";
    }
  } else if (IsMoreOften(&Tally::skipped, before, after)) {
    SetVerdict(Verdict::kMissing, !policy.may_be_missing && !policy.may_fail,
               Format("now skipped in {} of {} launches: {}", after.skipped, after.total(),
                      after.sample->note),
               outcome);
  } else if (IsMostlyAbsent(benchmark, before.total(), after.total())) {
    SetVerdict(
        Verdict::kMissing, !policy.may_be_missing,
        Format("absent from {}", Count(benchmark.contender.size() - after.total(), "launch")),
        outcome);
  } else if (!policy.may_be_absent && HasNoWork(benchmark.contender) &&
             !HasNoWork(benchmark.baseline)) {
    SetVerdict(Verdict::kMissing, !policy.may_be_missing, "it now times nothing", outcome);
  } else {
    if (before.failed > 0) {
      AddNote(Format("failed in {} of the baseline", Count(before.failed, "launch")), outcome);
    }
    if (after.skipped > 0) {
      AddNote(Format("skipped in {}", Count(after.skipped, "launch")), outcome);
    }
    if (const std::size_t absent = benchmark.contender.size() - after.total(); absent > 0) {
      AddNote(Format("absent from {}", Count(absent, "launch")), outcome);
    }
  }
  return !outcome.fails_gate && before.measured > 0 && after.measured > 0;
}

}  // namespace rankbench::compare
