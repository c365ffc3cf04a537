#include "rankbench/tools/compare/model/rate.h"

#include <cmath>

#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

Speed Speed::At(double seconds, const Row* result) {
  // The time of a smaller message is mostly latency, and users quote it as a time.
  constexpr std::size_t kSmallest = kMiB;
  if (result == nullptr || std::isnan(seconds) || result->Counter(kNoWork) ||
      result->name.Number("bytes").value_or(kSmallest) < kSmallest) {
    return {seconds};
  }
  for (const RateCounter& counter : kRateCounters) {
    const double rate = result->Counter(counter.name).value_or(0) * result->seconds / seconds;
    if (rate > 0 && std::isfinite(rate)) return {seconds, rate, &counter};
  }
  return {seconds};
}

std::string Speed::Describe() const {
  if (counter != nullptr) return Format("{} {}", FormatNumber(rate), counter->unit);
  return std::isnan(seconds) ? "" : FormatSeconds(seconds);
}

std::string DescribeSpeeds(const Speed& before, const Speed& after) {
  if (before.counter == nullptr || before.counter != after.counter) {
    return Format("{} -> {}", FormatSeconds(before.seconds), FormatSeconds(after.seconds));
  }
  return Format("{} -> {}{}", FormatNumber(before.rate), after.Describe(), after.counter->kind);
}

}  // namespace rankbench::compare
