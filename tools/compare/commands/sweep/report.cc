#include "rankbench/tools/compare/commands/sweep/report.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/write/json.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

Item DescribeRange(const SizeRange& range, const ShortNames& names) {
  std::string text = DescribeSettings(range.settings);
  if (range.verdict == Verdict::kImproved) {
    text += " gains";
  } else {
    const bool as_good = range.verdict == Verdict::kUnchanged;
    text = Format("{}; {} looked best, with",
                  as_good ? "the default is as good" : "no winner is confirmed", text);
  }
  text += Format(" {}, {}", FormatChange(range.gain), DescribeInterval(range.low, range.high));
  return {names.Describe(range.first, range.last, text), ToneOf(range.verdict)};
}

// A variable holds for all sizes of a job, so what a winner costs elsewhere matters.
Table ListCandidates(const Tuning& tuning) {
  Table table{.columns = {{"settings", kLeft}, {"least gain"}, {"greatest gain"}}};
  for (const Candidate& candidate : tuning.candidates) {
    Table::Row& row = table.rows.emplace_back();
    row.cells = {DescribeSettings(candidate.settings), "", ""};
    if (!candidate.failure.empty()) {
      row.note = "left out: " + candidate.failure;
      row.tone = Tone::kBad;
    }
    std::vector<double> gains;
    gains.reserve(candidate.outcomes.size());
    for (const auto& [name, outcome] : candidate.outcomes) gains.push_back(-outcome.change);
    if (gains.empty()) continue;
    row.cells[1] = FormatChange(std::ranges::min(gains));
    row.cells[2] = FormatChange(std::ranges::max(gains));
  }
  return table;
}

std::string TitleOf(const Tuning& tuning, const std::vector<SizeRange>& ranges) {
  if (!tuning.crashes.empty()) {
    const auto& [settings, crash] = tuning.crashes.front();
    return Format("FAIL: {} ended with {}", DescribeSettings(settings), crash.ending);
  }
  if (ranges.empty()) return "FAIL: no combination timed a benchmark that the default timed";
  if (tuning.Decide() == Decision::kUndecided) return "UNDECIDED: no winner is confirmed";
  const std::size_t won = std::ranges::count(ranges, Verdict::kImproved, &SizeRange::verdict);
  return won > 0 ? Format("Sweep: a winner in {} of {}", won, Count(ranges.size(), "range"))
                 : "Sweep: the default is as good";
}

}  // namespace

Document ReportTuning(const Tuning& tuning, NameStyle style) {
  const ShortNames names(tuning.benchmarks, style);
  const std::vector<SizeRange> ranges = tuning.Ranges();
  List results;
  for (const auto& [settings, crash] : tuning.crashes) {
    results.items.push_back({crash.Describe(), Tone::kBad});
  }
  for (const SizeRange& range : ranges) results.items.push_back(DescribeRange(range, names));
  std::vector<std::string> notes = {
      Format("A gain is the share of the default's time that is saved, and is followed by its 95% "
             "interval. The threshold is {}, and each combination had {}.",
             FormatShare(tuning.threshold), Count(tuning.launches, "launch"))};
  if (tuning.confirmations > 0) {
    notes.push_back(
        Format("Those that led had {} more, which alone give their figures. A winner is confirmed "
               "against the default; other settings may be about as fast.",
               tuning.confirmations));
  }
  if (tuning.paired) {
    notes.emplace_back(
        "Each of those launches was paired with one of the default, slice by slice.");
  }
  if (!tuning.why_not_paired.empty()) notes.push_back(tuning.why_not_paired);
  if (std::ranges::count(ranges, Verdict::kInconclusive, &SizeRange::verdict) > 0) {
    notes.emplace_back("To narrow the intervals, --resume with more --launches and --confirm.");
  }
  if (!ranges.empty() && !names.Legend().empty()) notes.push_back(names.Legend());
  return {.title = TitleOf(tuning, ranges),
          .sections = {{"", {std::move(results)}},
                       {"Each combination, over all benchmarks", {ListCandidates(tuning)}},
                       {"Notes", {ListOf(notes)}}}};
}

std::string WriteJson(const Tuning& tuning) {
  const auto settings = [](const Settings& set) { return Json::Object(set.begin(), set.end()); };
  const auto combination = [&](const Candidate& candidate) {
    return Json::Object{{"settings", settings(candidate.settings)},
                        {"failure", candidate.failure.empty() ? Json() : Json(candidate.failure)}};
  };
  const Json::Object head = {{"verdict", NameOf(tuning.Decide())},
                             {"paired", tuning.paired},
                             {"threshold", tuning.threshold},
                             {"launches", tuning.launches},
                             {"confirmations", tuning.confirmations},
                             {"combinations", ArrayOf(tuning.candidates, combination)}};
  return WriteJsonReport(head, "ranges", [&](const auto& add) {
    for (const SizeRange& range : tuning.Ranges()) {
      add({{"first_name", range.first.text()},
           {"first_size", SweepPoint::Of(range.first).size},
           {"last_size", SweepPoint::Of(range.last).size},
           {"verdict", NameOf(range.verdict)},
           {"settings", settings(range.settings)},
           {"gain", range.gain},
           {"interval", IntervalJson(range.low, range.high)}});
    }
  });
}

}  // namespace rankbench::compare
