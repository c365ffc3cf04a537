#include "rankbench/tools/compare/model/rate.h"

#include <cmath>
#include <cstddef>

#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/table.h"

namespace rankbench::compare {

std::optional<CounterInfo> HeadlineOf(const Row& row, const FamilyInfo& family) {
  const auto leads = [&](const CounterInfo& counter) {
    return counter.headline && row.counters.contains(counter.name);
  };
  // A file keeps no order of its counters, so of several headlines the best known goes first.
  for (const CounterInfo& known : {BusBandwidth(), AlgorithmBandwidth(), TotalThroughput()}) {
    if (CounterInfo own = family.Counter(known.name); leads(own)) return own;
  }
  for (const CounterInfo& counter : family.counters) {
    if (leads(counter)) return family.Counter(counter.name);
  }
  return std::nullopt;
}

Speed Speed::At(double seconds, std::span<const Row* const> results,
                const std::optional<CounterInfo>& counter) {
  if (!counter || std::isnan(seconds) || HasNoWork(results)) return {seconds};
  Speed speed{
      .seconds = seconds, .headline = TypicalValue(results, counter->name), .unit = counter->unit};
  if (std::isnan(speed.headline)) return {seconds};
  if (counter->name == BusBandwidth().name || !speed.is_rate()) speed.kind = ' ' + counter->title;
  if (!speed.is_rate()) return speed;

  // The time of a smaller message is mostly latency, and users quote it as a time.
  constexpr std::size_t kSmallest = kMiB;
  for (const Row* result : results) {
    if (result != nullptr && result->name.Number("bytes").value_or(kSmallest) < kSmallest) {
      return {seconds};
    }
  }
  speed.headline *= TypicalValue(results, kRealTime) / seconds;
  return speed.headline > 0 && std::isfinite(speed.headline) ? speed : Speed{seconds};
}

std::string Speed::Describe() const {
  if (std::isnan(headline)) return std::isnan(seconds) ? "" : FormatSeconds(seconds);
  return FormatNumber(headline) + (unit.empty() ? "" : ' ' + Excerpt(unit, 20));
}

std::string DescribeSpeeds(const Speed& before, const Speed& after) {
  if (std::isnan(before.headline) || std::isnan(after.headline)) {
    return Format("{} -> {}", FormatSeconds(before.seconds), FormatSeconds(after.seconds));
  }
  return Format("{} -> {}{}", FormatNumber(before.headline), after.Describe(),
                Excerpt(after.kind, 40));
}

}  // namespace rankbench::compare
