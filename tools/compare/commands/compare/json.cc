#include "rankbench/tools/compare/write/json.h"

#include <cstddef>
#include <string>

#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/commands/compare/wording.h"

namespace rankbench::compare {
namespace {

Json::Object ToJson(const Outcome& outcome, bool fails) {
  Json::Object json = {{"name", outcome.name.text()},
                       {"verdict", NameOf(outcome.verdict)},
                       {"baseline_seconds", outcome.baseline.seconds},
                       {"contender_seconds", outcome.contender.seconds},
                       {"change", outcome.RawChange()},
                       {"interval", IntervalJson(outcome.low, outcome.high)},
                       {"noise_known", outcome.noise_known},
                       {"threshold", outcome.threshold},
                       {"fails_gate", fails}};
  if (!std::isnan(outcome.baseline.seconds) || !std::isnan(outcome.contender.seconds)) {
    json.emplace_back("time", outcome.by_usual_time ? "usual" : "median");
  }
  if (outcome.looks_worse) json.emplace_back("looks_worse", true);
  if (const auto& stall = outcome.stall) {
    json.emplace_back(
        "stall",
        Json::Object{{"measure", kMeasureNames.at(static_cast<std::size_t>(stall->measure))},
                     {"change", stall->change},
                     {"interval", IntervalJson(stall->low, stall->high)},
                     {"confirmed", stall->is_confirmed}});
  }
  if (!outcome.counter.empty()) {
    json.emplace_back("counter", outcome.counter);
    json.emplace_back("baseline_value", outcome.baseline.value);
    json.emplace_back("contender_value", outcome.contender.value);
  }
  if (outcome.verdict == Verdict::kInconclusive) {
    json.emplace_back("more_launches", outcome.more_launches);
  }
  if (!outcome.note.empty()) json.emplace_back("note", outcome.note);
  if (!outcome.choice.empty()) json.emplace_back("choice", outcome.choice);
  if (outcome.is_reference) json.emplace_back("reference", true);
  if (outcome.following) {
    const auto& slopes = outcome.following->slopes;
    json.emplace_back("change_without_drift", outcome.change);
    json.emplace_back("host_slopes", Json::Object(slopes.begin(), slopes.end()));
  }
  Json::Array hosts;
  hosts.reserve(outcome.on_hosts.size());
  for (const Outcome& on_host : outcome.on_hosts) {
    hosts.emplace_back(Json::Object{{"host", on_host.host},
                                    {"verdict", NameOf(on_host.verdict)},
                                    {"change", on_host.RawChange()},
                                    {"note", on_host.note}});
  }
  if (!hosts.empty()) json.emplace_back("hosts", hosts);
  return json;
}

Json::Object ToJson(const SideSummary& side) {
  return {{"label", side.label}, {"launches", side.launches}, {"hardware", side.hardware}};
}

}  // namespace

std::string WriteJson(const Comparison& comparison) {
  Json::Object counts;
  const auto tally = CountVerdicts(comparison);
  counts.reserve(tally.size());
  for (std::size_t i = 0; i < tally.size(); ++i) counts.emplace_back(kVerdictNames[i], tally[i]);
  const auto host = [](const HostChanges& on) {
    return Json::Object{{"host", on.host}, {"context_changes", ToJson(on.changes)}};
  };
  const auto row = [&](const Outcome& outcome) {
    return ToJson(outcome, comparison.Fails(outcome));
  };
  const Json::Object head = {
      {"verdict", kDecisionNames.at(static_cast<std::size_t>(comparison.Decide()))},
      {"headline", Headline(comparison)},
      {"explanation", Explanation(comparison)},
      {"paired", comparison.paired},
      {"geomean_change", comparison.GeomeanChange()},
      {"threshold", comparison.threshold},
      {"baseline", ToJson(comparison.baseline)},
      {"contender", ToJson(comparison.contender)},
      {"counts", counts},
      {"context_changes", ToJson(comparison.context_changes)},
      {"findings", ArrayOf(Findings(comparison).items, &Item::text)},
      {"stored_findings", comparison.stored_findings},
      {"hosts", ArrayOf(comparison.host_changes, host)},
      {"references", ArrayOf(comparison.references, row)},
      {"problems", ArrayOf(comparison.problems, &Problem::text)},
      {"warnings", comparison.caveats},
      {"notes", Advice(comparison)}};
  return WriteJsonReport(head, "benchmarks", [&](const auto& add) {
    for (const Outcome& outcome : comparison.outcomes) add(row(outcome));
  });
}

}  // namespace rankbench::compare
