#include "rankbench/common/judge/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/known_families.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

// How many times slower than usual is a fault. On healthy H100s and H200s the slower quarter of a
// row's slices begins at up to 1.18 times its usual time. Copies also need the host's memory, and
// in sound virtual machines ran at 54 to 88% of their line rate, a factor of 1.63.
double FaultFactorOf(LineRate rate) { return rate == LineRate::kHostLink ? 1.75 : 1.45; }

std::optional<Shortfall> FindStall(const Row& row, const LaunchView& launch) {
  const double stall = StallOf(row);
  if (stall == 1) return std::nullopt;
  for (const CounterInfo& counter : InfoOf(row.name.family(), launch.families).counters) {
    const std::optional<RowLimit> limit = JudgedLimitOf(row, counter, launch.context);
    // Other jobs share the network, so only `check` judges its stalls, by those of other hosts.
    if (!limit || limit->rate == LineRate::kNetwork || stall < FaultFactorOf(limit->rate)) continue;
    const std::string text = fmt::format(
        "{} stalls: a quarter or more of its slices take {:.1f} times as long as its faster half",
        row.name.text(), stall);
    // In a collective, all ranks wait for the one that stalls.
    const std::optional<double> slowest = row.Counter(kSlowestRank);
    Finding finding{text, "stall"};
    if (limit->rate != LineRate::kNvLink && slowest >= 0 && slowest < row.Counter("ranks")) {
      finding.rank = static_cast<int>(*slowest);
    }
    return Shortfall{finding, 1 / stall};
  }
  return std::nullopt;
}

// The faster quarter of the points is the standard, so the collapse may come at any time. One slow
// point is forgiven, since a point has the worst of its rounds.
std::optional<Shortfall> FindCollapse(const Timeline::Series& series, const LaunchView& launch) {
  std::vector<double> rates = series.values;
  std::erase_if(rates, [](double rate) { return !(rate > 0); });
  if (!series.is_benchmark || rates.empty()) return std::nullopt;
  const Name name = Name::Parse(series.name);
  for (const CounterInfo& counter : InfoOf(name.family(), launch.families).counters) {
    if (counter.limits.empty() || counter.unit != series.unit) continue;
    const double usual = Percentile(rates, 75);
    const double bound = usual / FaultFactorOf(counter.limits.front().rate);
    std::vector<double> slow;
    std::ranges::copy_if(rates, std::back_inserter(slow),
                         [&](double rate) { return rate <= bound; });
    if (slow.size() < 2 || 4 * slow.size() < rates.size()) return std::nullopt;
    const std::string text = fmt::format(
        "{} collapsed from {} to {} {} for {}% of the burn-in", series.name, FormatNumber(usual),
        FormatNumber(Median(slow)), series.unit, 100 * slow.size() / rates.size());
    return Shortfall{{text, "collapse"}, Median(slow) / usual};
  }
  return std::nullopt;
}

}  // namespace

// The upper bound of the median of 24 slices is the seventh slowest. Of 6 or 12 it is nearly the
// slowest, so the quartiles or the median must agree that more than a stray slice is slow. This
// forgives a stall in fewer than a quarter of the slices, which a comparison's mean still shows.
double StallOf(const Row& row) {
  constexpr double kLeastSpread = 0.15;
  constexpr double kLeastMedianOverUsual = 1.2;
  if (!row.bounds || !(row.usual_seconds > 0)) return 1;
  const bool is_uneven =
      row.spread >= kLeastSpread || row.seconds >= kLeastMedianOverUsual * row.usual_seconds;
  return is_uneven ? std::max(1.0, row.bounds->high / row.usual_seconds) : 1;
}

std::vector<Shortfall> FindUnsteadiness(const LaunchView& launch) {
  std::vector<Shortfall> found;
  for (const Row* row : launch.rows) {
    if (auto stall = FindStall(*row, launch)) found.push_back(std::move(*stall));
  }
  if (launch.timeline == nullptr) return found;
  for (const Timeline::Series& series : launch.timeline->series) {
    // A benchmark that the user left out does not count.
    const Name name = Name::Parse(series.name);
    const auto is_its_row = [&](const Row* row) { return row->name.text() == name.text(); };
    if (std::ranges::none_of(launch.rows, is_its_row)) continue;
    if (auto collapse = FindCollapse(series, launch)) found.push_back(std::move(*collapse));
  }
  return found;
}

}  // namespace rankbench
