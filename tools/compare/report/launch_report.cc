#include "rankbench/tools/compare/report/launch_report.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/report/launch_plots.h"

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

std::string TablesOf(const Launch& launch, const Sweeps& sweeps) {
  std::vector<std::size_t> indices;
  for (const auto& sweep : sweeps) indices.insert(indices.end(), sweep.begin(), sweep.end());
  std::ranges::sort(indices);
  std::vector<NamedRow> rows;
  rows.reserve(indices.size());
  for (const std::size_t index : indices) {
    rows.push_back(static_cast<const NamedRow&>(launch.results[index]));
  }
  return RenderTables(rows, launch.context, launch.families);
}

void AddChapters(const Launch& launch, const Sweeps& sweeps, Document& document) {
  const std::string hardware = DescribeHardware(launch.context);
  Section tables{.title = "Tables", .folded = true};
  for (const Chapter& chapter :
       MakeChapters(sweeps, [&](std::size_t i) { return launch.results[i].parts; })) {
    std::vector<Block> figures = PlotChapter(launch, chapter);
    // A picture cut out of the page still says what it was measured on.
    if (!figures.empty() && !hardware.empty()) figures.insert(figures.begin(), Paragraph{hardware});
    if (!figures.empty()) document.sections.push_back({chapter.title, std::move(figures)});
    tables.blocks.emplace_back(Verbatim{std::string(Trim(TablesOf(launch, chapter.sweeps)))});
  }
  document.sections.push_back(std::move(tables));
}

List Troubles(const Launch& launch) {
  List troubles;
  for (const Measurement& result : launch.results) {
    if (result.status == Status::kFailed) {
      troubles.items.push_back({Format("{}: {}", result.name, result.note), Tone::kBad});
    }
  }
  return troubles;
}

}  // namespace

Document ReportLaunch(const Launch& launch, Medium medium) {
  const std::string date = ValueOf(launch.context, "date");
  Document document{.title = date.empty() ? launch.path : Format("{}, {}", launch.path, date),
                    .sections = {{}}};
  std::vector<Block>& opening = document.sections.front().blocks;
  if (!launch.incomplete.empty()) {
    opening.emplace_back(Paragraph{Format("INCOMPLETE: {}", launch.incomplete)});
  }
  const Sweeps sweeps = SweepsOf(launch.results);
  const std::string lines =
      RenderHeader(launch.context) +
      (medium == Medium::kHtml ? "" : TablesOf(launch, sweeps) + RenderTimeline(launch.timeline));
  if (!lines.empty()) opening.emplace_back(Verbatim{lines});
  if (!launch.findings.empty()) {
    document.sections.push_back({"Findings", {ListOf(ListFindings(launch.findings))}});
  }
  if (medium != Medium::kHtml) return document;

  if (List troubles = Troubles(launch); !troubles.items.empty()) {
    document.sections.push_back({"Failed", {std::move(troubles)}});
  }
  if (std::vector<Block> course = PlotTimeline(launch.timeline); !course.empty()) {
    document.sections.push_back({"Burn-in", std::move(course)});
  }
  AddChapters(launch, sweeps, document);
  if (!launch.context.empty()) document.sections.push_back(ContextSection(launch.context));
  return document;
}

}  // namespace rankbench::compare
