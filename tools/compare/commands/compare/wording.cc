#include "rankbench/tools/compare/commands/compare/wording.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kMostStoredFindings = 12;

// The reference row that tells most: the slowest if the host was slower, or else the fastest if it
// was faster. A change counts if it is over the threshold or surely over 1%.
const Outcome* ChangedReference(const Comparison& comparison) {
  constexpr double kNoticeable = 0.01;
  const Outcome* slowest = nullptr;
  const Outcome* fastest = nullptr;
  for (const Outcome& row : comparison.references) {
    if ((row.change > row.threshold || row.low > kNoticeable) &&
        (slowest == nullptr || row.change > slowest->change)) {
      slowest = &row;
    }
    if ((row.change < -row.threshold || row.high < -kNoticeable) &&
        (fastest == nullptr || row.change < fastest->change)) {
      fastest = &row;
    }
  }
  return slowest != nullptr ? slowest : fastest;
}

std::string DescribeHostChange(const Outcome& reference) {
  return "the host itself was " + DescribeChanges(std::array{reference.change});
}

// The far ends of the inconclusive benchmarks' intervals.
std::string DescribeUnresolved(const Comparison& comparison) {
  std::vector<double> ends;
  for (const Outcome& outcome : comparison.outcomes) {
    if (outcome.verdict == Verdict::kInconclusive && !std::isnan(outcome.low)) {
      ends.push_back(std::max(std::abs(outcome.low), std::abs(outcome.high)));
    }
  }
  if (ends.empty()) return "";
  const std::string typical = Format("{:.0f}%", std::ceil(Median(ends) * 100));
  const std::string worst = Format("{:.0f}%", std::ceil(std::ranges::max(ends) * 100));
  return Format("; it could have missed a change of {}{}", typical,
                worst == typical ? "" : Format(" in a typical one, and of {} at worst", worst));
}

std::string DescribeMore(int launches) {
  return launches < kMostLaunches
             ? Format("{} more {} a side", launches, launches == 1 ? "launch" : "launches")
             : Format("{} or more launches a side", kMostLaunches);
}

}  // namespace

std::array<std::size_t, kVerdictNames.size()> CountVerdicts(const Comparison& comparison) {
  std::array<std::size_t, kVerdictNames.size()> counts{};
  for (const Outcome& outcome : comparison.outcomes) {
    ++counts.at(static_cast<std::size_t>(outcome.verdict));
  }
  return counts;
}

std::string Headline(const Comparison& comparison) {
  std::vector<std::string> parts;
  for (const auto& [kind, noun] : {std::pair(Problem::Kind::kBrokenLaunch, "broken launch"),
                                   std::pair(Problem::Kind::kMixedSide, "mixed side")}) {
    const auto count = std::ranges::count(comparison.problems, kind, &Problem::kind);
    if (count > 0) parts.push_back(Count(count, noun));
  }
  const auto counts = CountVerdicts(comparison);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) parts.push_back(Format("{} {}", counts[i], kVerdictNames[i]));
  }
  const std::string tally = Join(parts, ", ");
  const Outcome* host = ChangedReference(comparison);
  const std::string cause =
      host != nullptr && host->change > 0 ? DescribeHostChange(*host) + "; " : "";
  if (!comparison.Passes()) return Format("FAIL: {}{}", cause, tally);
  if (!IsMostlyInconclusive(comparison)) return Format("PASS: {}{}", cause, tally);
  return Format("PASS, BUT UNSURE: {}{}{}", cause, tally, DescribeUnresolved(comparison));
}

bool IsMostlyInconclusive(const Comparison& comparison) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(comparison.outcomes, verdict, &Outcome::verdict);
  };
  return count(Verdict::kInconclusive) >
         count(Verdict::kUnchanged) + count(Verdict::kImproved) + count(Verdict::kRegressed);
}

List Alerts(const Comparison& comparison, const ShortNames& names) {
  List alerts;
  if (const Outcome* host = ChangedReference(comparison)) {
    const bool is_sure =
        host->verdict == Verdict::kRegressed || host->verdict == Verdict::kImproved;
    alerts.items.push_back(
        {Format("{} in the contender, by {}{}", DescribeHostChange(*host), names.Of(host->parts),
                is_sure && host->noise_known ? ", which is beyond its noise between launches" : ""),
         host->verdict == Verdict::kRegressed ? Tone::kBad : Tone::kUnsure});
  }
  const std::vector<std::string>& stored = comparison.stored_findings;
  for (std::size_t i = 0; i < std::min(stored.size(), kMostStoredFindings); ++i) {
    alerts.items.push_back({"found in the " + stored[i], Tone::kUnsure});
  }
  if (stored.size() > kMostStoredFindings) {
    alerts.items.push_back({Format("and {} more; --format=json lists all as stored_findings",
                                   stored.size() - kMostStoredFindings),
                            Tone::kUnsure});
  }
  return alerts;
}

std::string DescribeNote(const Outcome& outcome) {
  std::vector<std::string> parts = {outcome.choice, outcome.note};
  if (outcome.verdict == Verdict::kInconclusive && outcome.more_launches != 0) {
    parts.push_back("needs " + DescribeMore(outcome.more_launches));
  }
  std::erase(parts, "");
  return Join(parts, "; ");
}

std::vector<std::string> Advice(const Comparison& comparison) {
  std::vector<std::string> advice = comparison.notes;
  std::size_t judged = 0;
  std::size_t blind = 0;
  bool following = false;
  std::vector<double> more;
  for (const Outcome& outcome : comparison.outcomes) {
    if (std::isnan(outcome.change)) continue;
    ++judged;
    following |= outcome.following.has_value();
    blind += outcome.noise_known ? 0 : 1;
    if (outcome.noise_known && outcome.verdict == Verdict::kInconclusive) {
      more.push_back(outcome.more_launches);
    }
  }
  if (following) {
    advice.emplace_back(
        "Verdicts and intervals are for the change without the host's own drift, as the reference "
        "rows measured it. The raw change is shown beside it.");
  }
  if (blind > 0) {
    advice.push_back(
        Format("With one launch a side, run-to-run noise is unknown{}: only the threshold and the "
               "spread of repetitions judged, and that gives false alarms.",
               blind < judged ? Format(" for {}", Count(blind, "benchmark")) : ""));
    advice.emplace_back(
        "To fix that, pass earlier launches as --noise=DIR, or run: rankbench-compare ab -- "
        "BASELINE_COMMAND -- CONTENDER_COMMAND");
  }
  if (!more.empty()) {
    advice.push_back(
        Format("Inconclusive means that noise could hide, or could have made, a change over the "
               "threshold; {} would settle {}.",
               DescribeMore(static_cast<int>(std::ceil(Median(more)))),
               more.size() == 1 ? "it" : "half of them"));
  }
  if (blind < judged && comparison.separation > 0.9) {
    advice.emplace_back(
        "The sides did not run alternately, as far as their dates tell, so the test allows for "
        "drift. `rankbench-compare ab` finds smaller changes.");
  }
  return advice;
}

}  // namespace rankbench::compare
