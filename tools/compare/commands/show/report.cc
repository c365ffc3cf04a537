#include "rankbench/tools/compare/commands/show/report.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/summary.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/tools/compare/commands/show/plots.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

Section ContextSection(const Context& context) {
  Table table{.columns = {{"key", kLeft}, {"value", kLeft}}};
  std::vector<Block> blocks;
  for (const auto& [key, value] : context) {
    if (Contains(value, "\n")) {
      blocks.insert(blocks.end(), {Paragraph{key}, Verbatim{value}});
    } else {
      table.rows.push_back({{key, value}});
    }
  }
  blocks.insert(blocks.begin(), std::move(table));
  return {"Machine and settings", std::move(blocks)};
}

std::vector<Row> RowsOf(const Launch& launch, const Sweeps& sweeps) {
  std::vector<std::size_t> indices;
  for (const auto& sweep : sweeps) indices.insert(indices.end(), sweep.begin(), sweep.end());
  std::ranges::sort(indices);
  std::vector<Row> rows;
  rows.reserve(indices.size());
  for (const std::size_t index : indices) {
    rows.push_back(launch.rows[index]);
  }
  return rows;
}

void Append(std::vector<Section> more, Document& document) {
  std::ranges::move(more, std::back_inserter(document.sections));
}

void AddChapters(const Launch& launch, const Sweeps& sweeps, Folding folding, Document& document) {
  const std::string hardware = DescribeHardware(launch.context);
  Section tables{.title = "Tables", .folded = true};
  for (const Chapter& chapter :
       MakeChapters(sweeps, [&](std::size_t i) { return launch.rows[i].name; })) {
    std::vector<Block> figures = PlotChapter(launch, chapter);
    // A picture cut out of the page still says what it was measured on.
    if (!figures.empty() && !hardware.empty()) figures.insert(figures.begin(), Paragraph{hardware});
    if (!figures.empty()) document.sections.push_back({chapter.title, std::move(figures)});
    for (Section& family :
         FamilySections(RowsOf(launch, chapter.sweeps), launch.context, launch.families, folding)) {
      tables.blocks.emplace_back(Heading{family.title});
      std::ranges::move(family.blocks, std::back_inserter(tables.blocks));
    }
  }
  document.sections.push_back(std::move(tables));
}

List Troubles(const Launch& launch) {
  List troubles;
  for (const Row& result : launch.rows) {
    if (result.status == Status::kFailed) {
      troubles.items.push_back({Format("{}: {}", result.name.text(), result.note), Tone::kBad});
    }
  }
  return troubles;
}

// "Results of 16 ranks on 2 hosts, 2026-01-31T02:00:00+00:00", as far as the file says.
std::string TitleOf(const Context& context) {
  std::string title = "Results";
  const auto ranks = ParseNumber<std::size_t>(ValueOf(context, "ranks"));
  if (ranks) title += " of " + Count(*ranks, "rank");
  const std::size_t hosts = ParseNumber<std::size_t>(ValueOf(context, "hosts")).value_or(1);
  const std::string where = hosts > 1 ? Count(hosts, "host") : ValueOf(context, "host_name");
  if (!where.empty()) title += " on " + where;
  const std::string date = ValueOf(context, "date");
  return date.empty() ? title : Format("{}, {}", title, date);
}

}  // namespace

Document ReportLaunch(const Launch& launch, Medium medium, bool all_rows) {
  const Folding folding = all_rows ? Folding::kNone : FoldingFor(CountFamilies(launch.rows));
  Document document{.title = TitleOf(launch.context), .sections = {{}}, .whole_tables = true};
  if (!launch.incomplete.empty()) {
    document.sections.front().blocks.emplace_back(Paragraph{"INCOMPLETE: " + launch.incomplete});
  }
  Facts header = HeaderOf(launch.context);
  const auto add_tables = [&] {
    Append(FamilySections(launch.rows, launch.context, launch.families, folding), document);
    Append(BurnInSection(launch.timeline), document);
  };

  // A terminal shows the end of a text, and a page its beginning.
  if (medium == Medium::kText) {
    document.sections.front().blocks.emplace_back(header);
    add_tables();
  }
  Append(SummarySection(launch.rows, launch.context, launch.families, medium), document);
  document.sections.push_back({.blocks = {Paragraph{RenderCounts(launch.rows)}}});
  if (!launch.findings.empty()) {
    document.sections.push_back({"Findings", {ListOf(ListFindings(launch.findings))}});
  }
  if (medium == Medium::kText) return document;

  if (medium == Medium::kHtml) header.lines.emplace_back("file", launch.path);
  if (!header.lines.empty()) document.sections.push_back({"The run", {std::move(header)}});
  if (medium == Medium::kMarkdown) {
    add_tables();
    return document;
  }

  if (List troubles = Troubles(launch); !troubles.items.empty()) {
    document.sections.push_back({"Failed", {std::move(troubles)}});
  }
  if (std::vector<Block> course = PlotTimeline(launch.timeline); !course.empty()) {
    document.sections.push_back({"Burn-in", std::move(course)});
  }
  AddChapters(launch, SweepsOf(launch.rows), folding, document);
  if (!launch.context.empty()) document.sections.push_back(ContextSection(launch.context));
  return document;
}

}  // namespace rankbench::compare
