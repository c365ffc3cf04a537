#include "rankbench/tools/compare/gate/limits.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

void FailUnchecked(const Case& benchmark, Outcome& outcome) {
  const Policy& policy = benchmark.policy;
  const bool failed = std::ranges::any_of(benchmark.contender, [](const Row* result) {
    return result != nullptr && result->status == Status::kFailed;
  });
  const bool excused =
      failed ? policy.may_fail
             : policy.may_be_missing || (policy.may_be_absent && !HasAny(benchmark.contender));
  if (excused || outcome.fails_gate) return;
  SetVerdict(failed ? Verdict::kFailed : Verdict::kMissing, true,
             Format("it has no time, so its limit on {} is not met", policy.limits.front().counter),
             outcome);
}

}  // namespace

void ApplyLimits(const Case& benchmark, Outcome& outcome) {
  if (benchmark.policy.limits.empty()) return;
  if (std::isnan(TypicalValue(benchmark.contender, kRealTime))) {
    FailUnchecked(benchmark, outcome);
    return;
  }
  for (const Limit& limit : benchmark.policy.limits) {
    const double value = TypicalValue(benchmark.contender, limit.counter);
    const auto text = [&](double number) {
      return limit.counter == kRealTime || limit.counter == kCpuTime ? FormatSeconds(number)
                                                                     : Format("{:g}", number);
    };
    // Units and logarithms must not round a value that is on the limit over it.
    const double slack = std::abs(limit.value) * 1e-12;
    if (std::isnan(value)) {
      SetVerdict(Verdict::kFailed, outcome.fails_gate || !benchmark.policy.may_fail,
                 "it has no counter " + limit.counter, outcome);
    } else if (limit.is_minimum ? value < limit.value - slack : value > limit.value + slack) {
      SetVerdict(Verdict::kRegressed, true,
                 Format("{} is {}, {} the limit of {}", limit.counter, text(value),
                        limit.is_minimum ? "under" : "over", text(limit.value)),
                 outcome);
      outcome.suspect = outcome.breaks_limit = true;
    }
  }
}

}  // namespace rankbench::compare
