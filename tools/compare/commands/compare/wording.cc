#include "rankbench/tools/compare/commands/compare/wording.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/gate/stalls.h"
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

// The bad ends of the inconclusive benchmarks' intervals.
std::string DescribeUnresolved(const Comparison& comparison) {
  std::vector<double> ends;
  for (const Outcome& outcome : comparison.outcomes) {
    if (outcome.verdict != Verdict::kInconclusive || std::isnan(outcome.low)) continue;
    const double end = outcome.higher_is_better ? -outcome.low : outcome.high;
    if (end > outcome.threshold) ends.push_back(end);
  }
  if (ends.empty()) return "";
  const std::string typical = Format("{:.0f}%", std::ceil(Median(ends) * 100));
  const std::string worst = Format("{:.0f}%", std::ceil(std::ranges::max(ends) * 100));
  return Format("; noise could hide {} slower{}", typical,
                worst == typical ? "" : Format(", at worst {}", worst));
}

// "5 broken launches (it was killed by SIGSEGV)".
std::vector<std::string> CountProblems(const Comparison& comparison) {
  std::vector<std::string> parts;
  for (const auto& [kind, noun] : {std::pair(Problem::Kind::kBrokenLaunch, "broken launch"),
                                   std::pair(Problem::Kind::kMissingHost, "missing host"),
                                   std::pair(Problem::Kind::kMixedSide, "mixed side")}) {
    std::size_t count = 0;
    std::string cause;
    for (const Problem& problem : comparison.problems) {
      if (problem.kind != kind) continue;
      count += problem.count;
      if (cause.empty() && !problem.cause.empty()) cause = Format(" ({})", Excerpt(problem.cause));
    }
    if (count > 0) parts.push_back(Count(count, noun) + cause);
  }
  return parts;
}

// Whether failures left more benchmarks open than noise did.
bool MostlyFailed(const Comparison& comparison) {
  return std::ranges::count(comparison.outcomes, Verdict::kFailed, &Outcome::verdict) >
         std::ranges::count(comparison.outcomes, Verdict::kInconclusive, &Outcome::verdict);
}

std::string DescribeDoubt(const Comparison& comparison, Doubt doubt) {
  if (doubt == Doubt::kNothingJudged) return "nothing was judged";
  if (doubt == Doubt::kLostLaunches) return "launches are missing";
  if (doubt == Doubt::kFlaw) return comparison.flaw->brief;
  if (doubt == Doubt::kMostlyInconclusive) {
    return MostlyFailed(comparison) ? "too few benchmarks were judged" : "too noisy to tell";
  }
  if (doubt == Doubt::kSlowerHost) {
    const Outcome& host = *comparison.SlowerHost();
    if (!host.stall || !host.stall->decides) return DescribeHostChange(host);
    return "the host itself was " + DescribeChanges(std::array{host.stall->change}) + " at times";
  }
  const auto count = std::ranges::count_if(
      comparison.outcomes, [&](const Outcome& outcome) { return comparison.IsDoubtful(outcome); });
  return Format("{} {} worse", Count(count, "benchmark"), count == 1 ? "looks" : "look");
}

// As many again at least, since fewer seldom change a verdict, and no more than four times as many.
std::size_t LaunchesToAskFor(const Comparison& comparison, Doubt doubt) {
  std::vector<double> more;
  for (const Outcome& outcome : comparison.outcomes) {
    if (doubt == Doubt::kLooksWorse ? outcome.looks_worse
                                    : outcome.verdict == Verdict::kInconclusive) {
      more.push_back(outcome.more_launches);
    }
  }
  const std::size_t have = std::min(comparison.baseline.launches, comparison.contender.launches);
  const auto wanted = static_cast<std::size_t>(more.empty() ? 0 : std::ceil(Median(more)));
  return std::max<std::size_t>(kDefaultLaunches, have + std::clamp(wanted, have, 3 * have));
}

std::string NextStep(const Comparison& comparison, Doubt doubt) {
  constexpr std::string_view kTakeTurns =
      "`rankbench-compare ab -- BASELINE_COMMAND -- CONTENDER_COMMAND`";
  if (doubt == Doubt::kNothingJudged) {
    return "No benchmark has a time to judge on both sides. Next, select benchmarks that can run "
           "on this machine, and record both sides again.";
  }
  if (doubt == Doubt::kLostLaunches) {
    return Format(
        "{}. Next, put back what is gone. Or delete any launch that has lost its partner, and run "
        "the same `rankbench-compare ab` with `--resume`.",
        comparison.lost_launches);
  }
  if (doubt == Doubt::kFlaw) return comparison.flaw->text;
  if (doubt == Doubt::kMostlyInconclusive && MostlyFailed(comparison)) {
    return "Next, mend the benchmarks that fail, or leave them out with --filter.";
  }
  const bool took_turns =
      comparison.paired || (comparison.separation < 0.5 && comparison.contender.launches > 1);
  if (doubt == Doubt::kSlowerHost && !took_turns) {
    return Format(
        "That may be drift, or the change may have slowed the host. Next, record the contender "
        "again into a new folder, since drift passes, or let the sides take turns with {}.",
        kTakeTurns);
  }
  const std::size_t launches = LaunchesToAskFor(comparison, doubt);
  if (took_turns) {
    return Format("Next, run the same `rankbench-compare ab` with `--resume --launches={}`.",
                  launches);
  }
  return Format(
      "Next, let the sides take turns with {}. If they cannot, add launches to each with "
      "`rankbench-compare ab --resume --launches={} --out=DIR -- COMMAND`.",
      kTakeTurns, launches);
}

std::string DescribePass(const Comparison& comparison) {
  std::size_t cleared = 0;
  bool noise_known = true;
  bool one_threshold = true;
  bool following = false;
  for (const Outcome& outcome : comparison.outcomes) {
    if (outcome.verdict != Verdict::kUnchanged && outcome.verdict != Verdict::kImproved) continue;
    ++cleared;
    noise_known &= outcome.noise_known || std::isnan(outcome.change);
    one_threshold &= outcome.threshold == comparison.threshold;
    following |= outcome.following.has_value();
  }
  const std::string claim =
      Format("{} {} no more than {} worse", Count(cleared, "benchmark"),
             !noise_known   ? "measured"
             : cleared == 1 ? "is"
                            : "are",
             one_threshold ? FormatShare(comparison.threshold) : "their thresholds");
  if (!noise_known) return Format("This vouches only that {} in these launches.", claim);
  return Format("This vouches that {}, each by its 95% interval{}.", claim,
                following ? " and without the host's drift" : "");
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
  std::vector<std::string> parts = CountProblems(comparison);
  const auto counts = CountVerdicts(comparison);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) parts.push_back(Format("{} {}", counts[i], kVerdictNames[i]));
  }
  const std::string tally = Join(parts, ", ");
  const Decision decision = comparison.Decide();
  if (decision == Decision::kUndecided) {
    const Doubt doubt = *comparison.FindDoubt();
    return Format("UNDECIDED: {}; {}{}", DescribeDoubt(comparison, doubt), tally,
                  doubt == Doubt::kMostlyInconclusive ? DescribeUnresolved(comparison) : "");
  }
  const Outcome* host = ChangedReference(comparison);
  const bool host_leads = host != nullptr && host->change > 0 && comparison.problems.empty();
  const std::string cause = host_leads ? DescribeHostChange(*host) + "; " : "";
  if (decision == Decision::kFail) return Format("FAIL: {}{}", cause, tally);
  return Format("PASS: {}{}{}", cause, tally, DescribeUnresolved(comparison));
}

std::string Explanation(const Comparison& comparison) {
  const Decision decision = comparison.Decide();
  if (decision == Decision::kFail) return "";
  return decision == Decision::kPass ? DescribePass(comparison)
                                     : NextStep(comparison, *comparison.FindDoubt());
}

List Alerts(const Comparison& comparison, const ShortNames& names) {
  List alerts;
  if (std::string text = Explanation(comparison); !text.empty()) {
    alerts.items.push_back({std::move(text)});
  }
  if (const Outcome* host = ChangedReference(comparison)) {
    const bool is_sure =
        host->verdict == Verdict::kRegressed || host->verdict == Verdict::kImproved;
    alerts.items.push_back(
        {Format("{} in the contender, by {}{}", DescribeHostChange(*host), names.Of(host->name),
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
  std::vector<std::string> parts = {outcome.stall ? DescribeStall(outcome) : "", outcome.choice,
                                    outcome.note};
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
  if (comparison.paired) {
    advice.emplace_back(
        "The sides ran in pairs, slice by slice. A pair's change is the median of its slices' "
        "ratios, and each pair is one sample.");
  }
  if (std::ranges::any_of(comparison.outcomes, [](const Outcome& outcome) {
        return outcome.by_usual_time && !std::isnan(outcome.change);
      })) {
    advice.emplace_back(
        "Times and rates are the usual ones: of the faster half of a benchmark's slices. Stalls "
        "are judged apart, by its median, mean and p95, and named where they grew.");
  }
  if (following) {
    advice.emplace_back(
        "Verdicts and intervals are for the change without the host's own drift, as the reference "
        "rows measured it. The raw change is shown beside it.");
  }
  if (blind > 0) {
    advice.push_back(
        Format("With one launch a side, run-to-run noise is unknown{}: only the threshold and the "
               "scatter within the two files judged, and that can give false alarms.",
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
