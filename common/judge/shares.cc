#include "rankbench/common/judge/shares.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/axis.h"
#include "rankbench/common/result/known_families.h"
#include "rankbench/common/result/line_rates.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/common/result/row.h"

namespace rankbench {
namespace {

// The parts of Limit::healthy below which a host is suspect, and below which it has failed.
// Copies also need the host's memory. In a sound virtual machine on a busy host, pinned ones
// reached 54% of the line rate, and a link at half its speed gives 44% at most. So their bounds
// are 49% and 35%. Nothing tells which adapters NCCL is meant to use, so the network fails nobody.
constexpr double SuspectBelow(LineRate rate) { return rate == LineRate::kHostLink ? 0.7 : 0.8; }
constexpr double FailedBelow(LineRate rate) {
  if (rate == LineRate::kNetwork) return 0;
  if (rate == LineRate::kHostLink) return 1.0 / 2;
  // Some models, such as the H20, have a quarter of their architecture's matrix rate, and no query
  // tells them from the others.
  return rate >= LineRate::kMatrixTf32 ? 1.0 / 3 : 2.0 / 3;
}

// The best that one rank, or the whole job, reached in the rows of one variant.
struct Peak {
  double value = 0;
  std::string unit;
  RowLimit limit;
  bool measured_alone = false;

  double share() const { return value / *limit.value; }
};

// By variant and rank.
using Peaks = std::map<std::pair<std::string, std::optional<int>>, Peak>;

// The name without any parameter.
std::string VariantOf(const Name& name) {
  std::vector<NameAxis> axes;
  axes.reserve(name.parameters().size());
  for (const auto& [key, value] : name.parameters()) axes.push_back({key});
  return Without(name, axes).text();
}

// Each rank's own rate where the row has them. The row's rate is then that of its slowest rank. A
// rate that was measured alone replaces a lower one. That forgives a host that is slow only when
// all its GPUs copy, which a comparison with other hosts still shows.
std::map<std::optional<int>, double> RatesOf(const Row& row, const FamilyInfo& family,
                                             const CounterInfo& limited) {
  std::map<std::optional<int>, double> rates;
  for (const auto& [name, value] : row.counters) {
    const auto part = PartCounter::Parse(name);
    if (part && part->kind == "rank" && part->metric != kAloneRate &&
        family.Counter(part->metric).unit == limited.unit) {
      rates.emplace(part->ids[0], value);
    }
  }
  const double whole = *row.Counter(limited.name);
  if (rates.empty()) return {{std::nullopt, std::max(whole, row.Counter(kAloneRate).value_or(0))}};
  for (auto& [rank, rate] : rates) {
    if (row.Counter(kSlowestRank) == *rank) rate = std::min(rate, whole);
    rate =
        std::max(rate, row.Counter(PartCounter{"rank", {*rank}, kAloneRate}.Format()).value_or(0));
  }
  return rates;
}

void AddPeaks(const Row& row, const FamilyInfo& family, const Context& context, Peaks& peaks) {
  for (const CounterInfo& counter : family.counters) {
    const std::optional<RowLimit> limit = JudgedLimitOf(row, counter, context);
    if (!limit) continue;
    const std::string variant = VariantOf(row.name);
    for (const auto& [rank, rate] : RatesOf(row, family, counter)) {
      Peak& peak = peaks[{variant, rank}];
      if (rate < peak.value && peak.limit.value) continue;
      peak = {rate, counter.unit, *limit, row.counters.contains(kAloneRate)};
    }
  }
}

Shortfall DescribeShortfall(const std::string& variant, const Peak& peak, const Context& context) {
  const LineRate rate = peak.limit.rate;
  const double of_healthy = peak.share() / peak.limit.healthy;
  // Until each rank was measured alone, all of a host's may be sharing one link.
  const int sharers =
      rate == LineRate::kHostLink && !peak.measured_alone ? RanksOnHost(context) : 1;
  std::string_view kind = of_healthy < SuspectBelow(rate) ? kLowShare : kModestShare;
  if (of_healthy * sharers < FailedBelow(rate)) kind = kVeryLowShare;
  std::string text = fmt::format(
      "{} reaches {} {}, {:.0f}% of its limit of {} ({}), where {:.0f}% or more is usual{}",
      variant, FormatNumber(peak.value), peak.unit, std::floor(peak.share() * 100),
      FormatNumber(*peak.limit.value), kLineRateWords.at(static_cast<std::size_t>(rate)).name,
      peak.limit.healthy * 100, sharers > 1 ? " unless GPUs share a link" : "");
  if (kind == kLowShare && rate >= LineRate::kNetwork) {
    text += fmt::format(". If the limit is lower by design, give --benchmark_context={}=RATE",
                        kLineRateKeys.at(static_cast<std::size_t>(rate)));
  }
  return {{text, std::string(kind)}, of_healthy};
}

// A rate in a wrong unit would otherwise turn a test off: under one that is too low every speed
// passes, and under one that is too high every row is too short to count. The health preset's rows
// are made to be long enough. Bus bandwidth can exceed its limit, and so can the host's caches.
void FindWrongLimits(const LaunchView& launch, std::vector<Shortfall>& shortfalls) {
  constexpr double kMostShare = 1.5;
  if (ValueOf(launch.context, "backend") == "host") return;
  std::map<std::string, std::string> too_short;  // By family, as is `doubts`.
  std::map<std::string, std::string> doubts;
  std::set<std::string> judged = launch.measured_later;
  for (const Row* row : launch.rows) {
    const std::string& family = row->name.family();
    const FamilyInfo info = InfoOf(family, launch.families);
    for (const CounterInfo& counter : info.counters) {
      const std::optional<RowLimit> limit = LimitOf(row->name, counter, launch.context);
      const std::optional<double> value = row->Counter(counter.name);
      if (!value || !limit || !limit->value || !(limit->healthy > 0)) continue;
      if (limit->rate == LineRate::kNvLink || limit->rate == LineRate::kNetwork) continue;
      const std::string of_limit =
          fmt::format("its limit of {} {}", FormatNumber(*limit->value), counter.unit);
      if (!JudgedLimitOf(*row, counter, launch.context)) {
        too_short[family] =
            fmt::format("every row of {} is too short to be held against {}", family, of_limit);
        continue;
      }
      judged.insert(family);
      if (*value <= kMostShare * *limit->value) continue;
      doubts[family] = fmt::format("{} reaches {} {}, so {} is wrong", family, FormatNumber(*value),
                                   counter.unit, of_limit);
    }
  }
  std::erase_if(too_short, [&](const auto& entry) { return judged.contains(entry.first); });
  if (ValueOf(launch.context, "preset") == "health") doubts.merge(too_short);
  for (const auto& [family, text] : doubts) {
    shortfalls.push_back({{text, std::string(kWrongLimit)}, 1});
  }
}

}  // namespace

std::vector<const Row*> PointersToRows(std::span<const Row> rows) {
  std::vector<const Row*> pointers(rows.size());
  std::ranges::transform(rows, pointers.begin(), [](const Row& row) { return &row; });
  return pointers;
}

bool HasHealthyShare(const FamilyInfo& family) {
  return std::ranges::any_of(family.counters, [](const CounterInfo& counter) {
    return std::ranges::any_of(counter.limits,
                               [](const Limit& limit) { return limit.healthy > 0; });
  });
}

std::optional<LineRate> BoundOf(const Name& row, const FamilyInfo& family, const Context& context) {
  for (const CounterInfo& counter : family.counters) {
    if (const std::optional<RowLimit> limit = LimitOf(row, counter, context)) return limit->rate;
  }
  return std::nullopt;
}

std::optional<RowLimit> JudgedLimitOf(const Row& row, const CounterInfo& counter,
                                      const Context& context) {
  const std::optional<double> value = row.Counter(counter.name);
  const std::optional<RowLimit> limit = LimitOf(row.name, counter, context);
  if (!value || !limit || !limit->value || !(limit->healthy > 0)) return std::nullopt;
  return row.seconds * *value / *limit->value >= kShortestJudgedSeconds ? limit : std::nullopt;
}

Shares JudgeShares(const LaunchView& launch,
                   const std::function<std::string(std::optional<int>)>& host_of) {
  // One iteration without a warm-up says nothing of speed.
  if (ValueOf(launch.context, "dry_run") == "true") return {};
  Peaks peaks;
  bool crosses_network = false;
  for (const Row* row : launch.rows) {
    const FamilyInfo family = InfoOf(row->name.family(), launch.families);
    if (row->status == Status::kMeasured) AddPeaks(*row, family, launch.context, peaks);
    crosses_network |= BoundOf(row->name, family, launch.context) == LineRate::kNetwork;
  }

  // By variant and host.
  std::map<std::pair<std::string, std::string>, std::vector<Peaks::const_pointer>> low;
  for (const auto& entry : peaks) {
    const auto& [variant, rank] = entry.first;
    if (entry.second.share() < entry.second.limit.healthy) {
      low[{variant, host_of(rank)}].push_back(&entry);
    }
  }
  // The network's healthy share is too low to vouch for a host.
  const auto of_network = [](const auto& entry) {
    return entry.second.limit.rate == LineRate::kNetwork;
  };
  Shares shares{.judged = !std::ranges::all_of(peaks, of_network),
                .network_is_open = crosses_network &&
                                   ValueOf(launch.context, "backend") != "host" &&
                                   std::ranges::none_of(peaks, of_network)};
  for (const auto& [place, entries] : low) {
    const auto& [variant, host] = place;
    const auto* worst =
        std::ranges::min(entries, {}, [](const auto* entry) { return entry->second.share(); });
    Finding& finding =
        shares.shortfalls.emplace_back(DescribeShortfall(variant, worst->second, launch.context))
            .finding;
    finding.host = host;
    finding.rank = worst->first.second;
    if (!finding.rank) continue;
    finding.text = fmt::format(
        "rank {}{}{}: {}", *finding.rank, host.empty() ? "" : " on " + host,
        entries.size() > 1 ? fmt::format(", the slowest of {} slow ranks", entries.size()) : "",
        finding.text);
  }
  FindWrongLimits(launch, shares.shortfalls);
  std::ranges::stable_sort(shares.shortfalls, {}, &Shortfall::of_healthy);
  return shares;
}

}  // namespace rankbench
