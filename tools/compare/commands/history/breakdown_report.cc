#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/commands/history/report.h"
#include "rankbench/tools/compare/commands/history/wording.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kMostMachineColumns = 6;
constexpr std::size_t kMostFleetFindings = 20;

// Full names go with times.
Speed AsShown(const Speed& speed, const Track& track, const ShortNames& names) {
  return names.Shortens(track.name) || JudgedCounter(track) != nullptr ? speed
                                                                       : Speed{speed.seconds};
}

// On a page the change has a line of its own, so that several columns fit.
std::string DescribeCell(const Cell& cell, const Track& track, const ShortNames& names,
                         Medium medium) {
  if (std::isnan(cell.speed.seconds)) return cell.verdict ? std::string(NameOf(*cell.verdict)) : "";
  std::string text = AsShown(cell.speed, track, names).Describe();
  if (std::isnan(cell.change)) return text;
  text += medium == Medium::kHtml ? "\n" : ", ";
  text += DescribeChange(track, cell.change);
  if (std::isnan(cell.low)) return text;
  return Format("{} (±{:.1f})", text,
                100 * std::max(cell.high - cell.change, cell.change - cell.low));
}

bool IsNews(const Cell& cell) {
  return cell.Differs() || cell.verdict == Verdict::kFailed || cell.verdict == Verdict::kMissing;
}

// A fleet's table is wide, so its odd machines go first.
std::vector<const ValueColumn*> ColumnsAsShown(const Breakdown& breakdown) {
  std::vector<const ValueColumn*> columns;
  columns.reserve(breakdown.columns.size());
  for (const ValueColumn& column : breakdown.columns) columns.push_back(&column);
  if (breakdown.against_fleet) {
    std::ranges::stable_partition(columns, [](const ValueColumn* column) {
      return std::ranges::any_of(column->cells, IsNews);
    });
  }
  return columns;
}

Table TableOf(const Breakdown& breakdown, const ShortNames& names, Medium medium) {
  const std::vector<const ValueColumn*> columns = ColumnsAsShown(breakdown);
  Table table{.columns = {{"benchmark", kLeft}}};
  for (const ValueColumn* column : columns) {
    table.columns.push_back(
        {Format("{}{}({})", Excerpt(column->value, 60),
                medium == Medium::kHtml && !breakdown.against_fleet ? '\n' : ' ',
                Count(column->runs, "run"))});
  }
  for (std::size_t track = 0; track < breakdown.series->tracks.size(); ++track) {
    const Track& own = breakdown.series->tracks[track];
    Table::Row& row = table.rows.emplace_back(Table::Row{{names.Of(own.name)}});
    std::vector<std::string> notes;
    for (const ValueColumn* column : columns) {
      const Cell& cell = column->cells[track];
      if (IsNews(cell)) row.cell_tones[row.cells.size()] = ToneOf(*cell.verdict);
      row.cells.push_back(DescribeCell(cell, own, names, medium));
      // A page marks the cell instead.
      if (!cell.Differs() || medium == Medium::kHtml) continue;
      notes.push_back(Format("{} on {}", NameOf(*cell.verdict), Excerpt(column->value, 60)));
    }
    row.note = Join(notes, "; ");
  }
  return table;
}

// In place of a column for each machine, which only a page can scroll through.
Table SummaryOf(const Breakdown& breakdown, const ShortNames& names) {
  Table table{.columns = {{"benchmark", kLeft}, {"best"}, {"median"}, {"worst"}, {"on", kLeft}}};
  for (std::size_t track = 0; track < breakdown.series->tracks.size(); ++track) {
    std::vector<const ValueColumn*> timed;
    for (const ValueColumn& column : breakdown.columns) {
      if (!std::isnan(column.cells[track].speed.seconds)) timed.push_back(&column);
    }
    if (timed.empty()) continue;
    const Track& own = breakdown.series->tracks[track];
    const CounterInfo* counter = JudgedCounter(own);
    std::ranges::stable_sort(timed, {}, [&](const ValueColumn* column) {
      const Speed& speed = column->cells[track].speed;
      if (counter == nullptr) return speed.seconds;
      if (std::isnan(speed.headline)) return 0.0;
      return counter->better == Better::kHigher ? -speed.headline : speed.headline;
    });
    const auto speed = [&](const ValueColumn* column) {
      return AsShown(column->cells[track].speed, own, names).Describe();
    };
    table.rows.push_back({{names.Of(own.name), speed(timed.front()), speed(timed[timed.size() / 2]),
                           speed(timed.back()), Excerpt(timed.back()->value, 30)}});
  }
  return table;
}

void NoteCommonHosts(const Breakdown& breakdown, Section& section) {
  for (const ValueColumn& column : breakdown.columns) {
    if (column.common_hosts == 0) continue;
    section.blocks.emplace_back(
        Paragraph{Format("The figures for {} are of the {} that also ran the column before.",
                         Excerpt(column.value, 60), Count(column.common_hosts, "host"))});
  }
}

List FindingsOf(const Breakdown& breakdown, const ShortNames& names) {
  List findings;
  const ValueColumn* previous = nullptr;
  for (const ValueColumn& column : breakdown.columns) {
    ChangesByTrack changes;
    for (std::size_t track = 0; track < column.cells.size(); ++track) {
      const Cell& cell = column.cells[track];
      if (!cell.Differs()) continue;
      if (cell.reason.empty()) {
        changes[track] = {cell.change, cell.against, cell.speed};
        continue;
      }
      findings.items.push_back(
          {Format("{} regressed on {}: {}", names.Of(breakdown.series->tracks[track].name),
                  Excerpt(column.value, 60), cell.reason),
           Tone::kBad});
    }
    if (const auto failed = std::ranges::count(column.cells, Verdict::kFailed, &Cell::verdict)) {
      findings.items.push_back(
          {Format("{} failed on {}", Count(failed, "benchmark"), Excerpt(column.value, 60)),
           Tone::kBad});
    }
    if (const auto missing = std::ranges::count(column.cells, Verdict::kMissing, &Cell::verdict)) {
      findings.items.push_back({Format("{} missing on {}, where a run crashed or was cut short",
                                       Count(missing, "benchmark"), Excerpt(column.value, 60)),
                                Tone::kBad});
    }
    const bool against_fleet = breakdown.against_fleet || previous == nullptr;
    const std::string suffix =
        Format(" on {} than on {}", Excerpt(column.value, 60),
               against_fleet ? "the other machines" : Excerpt(previous->value, 60));
    std::ranges::move(FoldChanges(*breakdown.series, names, changes, suffix).items,
                      std::back_inserter(findings.items));
    previous = &column;
  }
  return findings;
}

}  // namespace

Document ReportBreakdowns(const std::vector<Breakdown>& breakdowns, const Notices& notices,
                          Medium medium, NameStyle style) {
  const Breakdown& first = breakdowns.front();
  Document document{
      .title = "History by " + first.key,
      .sections = {
          {"How to read this",
           {Paragraph{Format(
               "Slower and faster are the change of the time against {}. The 95% interval reaches "
               "as many points either way as the brackets say. Where both have one run, run-to-run "
               "noise is unknown and the interval is the span of the repetitions.",
               first.against_fleet ? "the other machines"
                                   : "the column before, less the host's own drift")}}}}};
  for (const Breakdown& breakdown : breakdowns) {
    Section& section = document.sections.emplace_back(
        Section{"Series: " + breakdown.series->label,
                {Paragraph{DescribeSeries(*breakdown.series) + '.'}}});
    const ShortNames names(breakdown.series->tracks, style);
    if (!names.Legend().empty()) section.blocks.emplace_back(Paragraph{names.Legend()});
    NoteCommonHosts(breakdown, section);
    List findings = FindingsOf(breakdown, names);
    if (findings.items.empty()) {
      findings.items.push_back({breakdown.columns.size() > 1
                                    ? "No difference is both significant and over the threshold."
                                    : "There is only one value, so nothing was compared."});
    }
    const bool in_brief = medium != Medium::kHtml && breakdown.against_fleet &&
                          breakdown.columns.size() > kMostMachineColumns;
    if (in_brief && findings.items.size() > kMostFleetFindings) {
      findings.items[kMostFleetFindings] = {
          Format("And {} more, in the HTML page. `check` gives each host a verdict.",
                 findings.items.size() - kMostFleetFindings)};
      findings.items.resize(kMostFleetFindings + 1);
    }
    section.blocks.emplace_back(std::move(findings));
    if (medium == Medium::kHtml && !breakdown.against_fleet) {
      const std::string prefix = breakdowns.size() > 1 ? breakdown.series->label + ": " : "";
      std::ranges::move(PlotBreakdown(breakdown, names, prefix),
                        std::back_inserter(document.sections));
    }
    document.sections.push_back(
        {"Times: " + breakdown.series->label,
         {in_brief ? SummaryOf(breakdown, names) : TableOf(breakdown, names, medium)}});
  }
  LeadWithNotices(notices, document);
  return document;
}

}  // namespace rankbench::compare
