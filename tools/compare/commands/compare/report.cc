#include "rankbench/tools/compare/commands/compare/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/terminal_table.h"
#include "rankbench/tools/compare/commands/compare/wording.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kShortTable = 30;
constexpr std::size_t kMostQuietRows = 10;

std::string Describe(std::string_view role, const SideSummary& side) {
  return Format("{} {} ({}{}{})", role, side.label, Count(side.launches, "launch"),
                side.hardware.empty() ? "" : "; ", side.hardware);
}

// A family or a rule may ask for more than the option does.
std::string DescribeThreshold(const Comparison& comparison) {
  double most = comparison.threshold;
  std::set<std::string> families;
  for (const Outcome& outcome : comparison.outcomes) {
    if (outcome.threshold <= comparison.threshold) continue;
    most = std::max(most, outcome.threshold);
    families.emplace(outcome.name.family());
  }
  std::string text = "threshold: " + FormatShare(comparison.threshold);
  if (families.empty()) return text;
  return Format("{}, and up to {} in {}", text, FormatShare(most),
                Excerpt(Join(std::vector(families.begin(), families.end()), ", ")));
}

Section Opening(const Comparison& comparison, const ShortNames& names) {
  List lines = Alerts(comparison, names);
  lines.items.push_back({Describe("baseline: ", comparison.baseline)});
  lines.items.push_back({Describe("contender:", comparison.contender)});
  const double geomean = comparison.GeomeanChange();
  lines.items.push_back(
      {DescribeThreshold(comparison) +
       (std::isnan(geomean) ? "" : "; geometric mean of the times: " + FormatChange(geomean))});
  for (const std::string& caveat : comparison.caveats) {
    lines.items.push_back({"warning: " + caveat, Tone::kUnsure});
  }
  return {"", {std::move(lines)}};
}

Table::Row RowOf(const Outcome& outcome, const ShortNames& names) {
  const auto value = [&](const SideLevel& level) {
    if (std::isnan(level.value)) return std::string();
    if (outcome.counter.empty() && names.Shortens(outcome.name)) return level.speed.Describe();
    return outcome.counter.empty() || outcome.counter == kCpuTime ? FormatSeconds(level.value)
                                                                  : FormatNumber(level.value);
  };
  const std::string interval = DescribeInterval(outcome.low, outcome.high);
  return {
      {names.Of(outcome.name), outcome.counter, value(outcome.baseline), value(outcome.contender),
       std::isnan(outcome.change) ? "" : outcome.InWords(outcome.RawChange()),
       outcome.following ? outcome.InWords(outcome.change) : "",
       outcome.noise_known ? interval : "", outcome.noise_known ? "" : interval,
       std::string(NameOf(outcome.verdict))},
      Excerpt(DescribeNote(outcome), 300),
      ToneOf(outcome.verdict)};
}

// Where a terminal is too narrow, each verdict gets a table, and heads its names.
std::vector<Block> SplitByVerdict(const Table& table) {
  std::vector<Block> blocks;
  for (Table::Row row : table.rows) {
    const std::string verdict = std::exchange(row.cells.back(), "");
    if (blocks.empty() || std::get<Table>(blocks.back()).columns.front().title != verdict) {
      if (!blocks.empty()) blocks.emplace_back(Paragraph{});
      blocks.emplace_back(Table{.columns = table.columns});
      std::get<Table>(blocks.back()).columns.front().title = verdict;
    }
    std::get<Table>(blocks.back()).rows.push_back(std::move(row));
  }
  return blocks;
}

// A line for the benchmarks that time nothing, and one for each of the first reasons to skip.
List FoldUnjudged(const std::vector<const Outcome*>& outcomes, const ShortNames& names) {
  constexpr std::size_t kMostLines = 4;
  std::map<std::pair<bool, std::string_view>, std::vector<const Outcome*>> alike;
  for (const Outcome* outcome : outcomes) {
    const bool is_skipped = outcome->verdict == Verdict::kSkipped;
    alike[{is_skipped, is_skipped ? std::string_view(outcome->note) : ""}].push_back(outcome);
  }
  List lines;
  std::size_t left = outcomes.size();
  for (const auto& [key, members] : alike) {
    if (lines.items.size() == kMostLines) {
      lines.items.push_back({Format("{} more skipped; --all lists them", left)});
      break;
    }
    const auto& [is_skipped, reason] = key;
    const std::string who = names.Of(members.front()->name) +
                            (members.size() > 1 ? Format(" and {} more", members.size() - 1) : "");
    lines.items.push_back({is_skipped ? Format("skipped: {}: {}", who, Excerpt(reason, 300))
                                      : "no_work, so not judged: " + who});
    left -= members.size();
  }
  return lines;
}

Section TableSection(const Comparison& comparison, const ShortNames& names, Medium medium,
                     bool all_rows) {
  std::vector<const Outcome*> order;
  order.reserve(comparison.outcomes.size());
  std::vector<const Outcome*> unjudged;
  for (const Outcome& outcome : comparison.outcomes) {
    const bool is_idle =
        outcome.verdict == Verdict::kSkipped || outcome.verdict == Verdict::kNoWork;
    (is_idle && !all_rows ? unjudged : order).push_back(&outcome);
  }
  // Of the inconclusive ones, those that may be the worst come first.
  std::ranges::stable_sort(order, {}, [](const Outcome* outcome) {
    return std::pair(outcome->verdict,
                     outcome->verdict == Verdict::kInconclusive && !std::isnan(outcome->change)
                         ? -outcome->change
                         : 0);
  });
  const std::string legend = names.Legend();
  Table table{.columns = {{"benchmark", kLeft},
                          {"counter", kLeft},
                          {"baseline"},
                          {"contender"},
                          {"change"},
                          {"without drift"},
                          {"95% interval"},
                          {"repetitions span"},
                          {"verdict", kLeft}}};
  std::map<Verdict, std::size_t> seen;
  for (const Outcome* outcome : order) {
    const bool is_quiet = outcome->verdict > Verdict::kImproved && !comparison.Fails(*outcome);
    const bool fits =
        outcome->verdict != Verdict::kUnchanged && ++seen[outcome->verdict] <= kMostQuietRows;
    if (all_rows || order.size() <= kShortTable || !is_quiet || fits) {
      table.rows.push_back(RowOf(*outcome, names));
    }
  }
  const std::size_t hidden = order.size() - table.rows.size();
  Section section{.title = "Benchmarks"};
  if (medium == Medium::kText && !FitsTerminal(table)) {
    section.blocks = SplitByVerdict(table);
  } else if (!table.rows.empty()) {
    section.blocks.emplace_back(std::move(table));
  }
  if (!section.blocks.empty() && !legend.empty()) section.blocks.emplace_back(Paragraph{legend});
  if (!unjudged.empty()) section.blocks.emplace_back(FoldUnjudged(unjudged, names));
  if (hidden > 0) {
    section.blocks.emplace_back(
        Paragraph{Format("Not listed: {} that did not fail the gate; --all lists them.",
                         Count(hidden, "benchmark"))});
  }
  return section;
}

}  // namespace

Document ReportComparison(const Comparison& comparison, Medium medium, bool all_rows,
                          NameStyle style) {
  const ShortNames names(comparison.outcomes, style);
  constexpr std::array kTones = {Tone::kGood, Tone::kBad, Tone::kUnsure};  // By decision.
  Document document{.title = Headline(comparison),
                    .tone = kTones.at(static_cast<std::size_t>(comparison.Decide())),
                    .sections = {Opening(comparison, names)}};
  std::vector<Section>& sections = document.sections;
  List changes;
  for (const ContextChange& change : comparison.context_changes) {
    changes.items.push_back({change.Describe()});
  }
  if (!changes.items.empty()) {
    sections.push_back({"What differs in the context", {std::move(changes)}});
  }
  if (List findings = Findings(comparison, names); !findings.items.empty()) {
    sections.push_back({"Findings", {std::move(findings)}});
  }

  if (comparison.outcomes.empty()) return document;  // A side has nothing but crashes.
  // A terminal shows the end of a report, and the others its start.
  if (medium == Medium::kText) {
    sections.push_back(TableSection(comparison, names, medium, all_rows));
  }
  if (const auto advice = Advice(comparison); !advice.empty()) {
    sections.push_back({"Notes", {ListOf(advice)}});
  }
  if (medium == Medium::kHtml) {
    std::ranges::move(PlotComparison(comparison, names), std::back_inserter(sections));
  }
  if (medium != Medium::kText) {
    sections.push_back(
        TableSection(comparison, names, medium, all_rows || medium == Medium::kHtml));
  }
  sections.back().folded = medium == Medium::kMarkdown && comparison.outcomes.size() > kShortTable;
  return document;
}

}  // namespace rankbench::compare
