#include "rankbench/tools/compare/write/junit.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "rankbench/common/report/escape.h"
#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/commands/compare/wording.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

std::string MessageOf(const Outcome& outcome) {
  std::string message(NameOf(outcome.verdict));
  if (!std::isnan(outcome.change)) {
    message += Format(": {} {}", outcome.counter.empty() ? "time" : outcome.counter,
                      FormatChange(outcome.RawChange()));
  }
  if (outcome.following) message += ", without the host's drift " + FormatChange(outcome.change);
  if (!std::isnan(outcome.low)) {
    message += Format(" ({})", DescribeInterval(outcome.low, outcome.high));
  }
  const std::string note = DescribeNote(outcome);
  return EscapeXml(note.empty() ? message : Format("{}; {}", message, note));
}

}  // namespace

std::string WriteJunit(const Comparison& comparison) {
  std::string cases;
  std::size_t tests = comparison.outcomes.size() + comparison.problems.size();
  std::size_t failures = comparison.problems.size();
  std::size_t skipped = 0;
  // In the order of Problem::Kind.
  constexpr auto kTypes = std::to_array<std::string_view>({"incomplete", "mixed", "missing"});
  for (const Problem& problem : comparison.problems) {
    cases += TestCase(
        "launches", problem.text, 0,
        Format("<failure type=\"{}\" message=\"{}\"/>",
               kTypes.at(static_cast<std::size_t>(problem.kind)), EscapeXml(problem.text)));
  }
  if (comparison.Decide() == Decision::kUndecided) {
    const std::string message = EscapeXml(Headline(comparison) + ". " + Explanation(comparison));
    ++tests;
    ++(comparison.allow_undecided ? skipped : failures);
    cases += TestCase(
        "launches", "verdict", 0,
        Format("<{} message=\"{}\"/>",
               comparison.allow_undecided ? "skipped" : "failure type=\"undecided\"", message));
  }
  for (const Outcome& outcome : comparison.outcomes) {
    const Verdict verdict = outcome.verdict;
    std::string content = Format("<system-out>{}</system-out>", MessageOf(outcome));
    if (comparison.Fails(outcome)) {
      ++failures;
      content = Format("<failure type=\"{0}\" message=\"{1}\">{1}</failure>", NameOf(verdict),
                       MessageOf(outcome));
    } else if (verdict != Verdict::kUnchanged && verdict != Verdict::kImproved &&
               verdict != Verdict::kNew) {
      ++skipped;
      content = Format("<skipped message=\"{}\"/>", MessageOf(outcome));
    }
    cases +=
        TestCase(outcome.name.family(), outcome.name.text(), outcome.contender.seconds, content);
  }
  std::string remarks = EscapeXml(Headline(comparison)) + '\n';
  for (const Item& alert : Alerts(comparison).items) remarks += EscapeXml(alert.text) + '\n';
  for (const ContextChange& change : comparison.context_changes) {
    remarks += EscapeXml(change.Describe()) + '\n';
  }
  for (const auto& lines : {comparison.caveats, Advice(comparison)}) {
    for (const std::string& line : lines) remarks += EscapeXml(line) + '\n';
  }
  return TestSuite(cases, tests, failures, skipped, remarks);
}

}  // namespace rankbench::compare
