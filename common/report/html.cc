#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/document.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/common/report/page_assets.h"

namespace rankbench {
namespace {

std::string_view ClassOf(Tone tone) {
  constexpr auto kClasses = std::to_array<std::string_view>(
      {"", " class=\"bad\"", " class=\"good\"", " class=\"unsure\""});
  return kClasses.at(static_cast<std::size_t>(tone));
}

std::string AsHtml(const Heading& heading) { return "<h3>" + EscapeXml(heading.text) + "</h3>\n"; }

std::string AsHtml(const Paragraph& paragraph) {
  return "<p>" + EscapeXml(paragraph.text) + "</p>\n";
}

std::string AsHtml(const List& list) {
  std::string html = "<ul>\n";
  for (const Item& item : list.items) {
    html += fmt::format("<li{}>{}</li>\n", ClassOf(item.tone), EscapeXml(item.text));
  }
  return html + "</ul>\n";
}

std::string AsHtml(const Table& table) {
  const std::vector<std::size_t> columns = table.UsedColumns();
  const bool has_notes = table.HasNotes();
  const auto cell = [](std::string_view tag, bool left, std::string_view text,
                       Tone tone = Tone::kPlain) {
    // Figures may take several lines.
    std::vector<std::string> lines;
    for (const std::string_view line : left ? std::vector{text} : Split(text, '\n')) {
      lines.push_back(EscapeXml(line));
    }
    return fmt::format("<{0}{1}>{2}</{0}>", tag, left ? " class=\"left\"" : ClassOf(tone),
                       Join(lines, "<br>"));
  };
  std::string html = "<div class=\"table\"><table><thead><tr>";
  for (const std::size_t column : columns) {
    html += cell("th", table.columns[column].align == kLeft, table.columns[column].title);
  }
  html += (has_notes ? cell("th", true, "note") : "") + "</tr></thead><tbody>\n";
  for (const Table::Row& row : table.rows) {
    html += fmt::format("<tr{}>", ClassOf(row.tone));
    for (const std::size_t column : columns) {
      const auto tone = row.cell_tones.find(column);
      html += cell("td", table.columns[column].align == kLeft, row.Cell(column),
                   tone == row.cell_tones.end() ? Tone::kPlain : tone->second);
    }
    html += (has_notes ? cell("td", true, row.note) : "") + "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string AsHtml(const Facts& facts) { return AsHtml(facts.AsTable()); }

std::string AsHtml(const Verbatim& verbatim) {
  return "<pre>" + EscapeLines(verbatim.text, EscapeXml) + "</pre>\n";
}

std::string AsHtml(const Figure& figure) { return figure.html; }

}  // namespace

std::string WriteHtml(const Document& document) {
  std::string links;
  std::string body;
  int number = 0;
  for (const Section& section : document.sections) {
    const std::string title = EscapeXml(section.title);
    if (!title.empty()) {
      links +=
          fmt::format("<a href=\"#s{}\">{}</a>\n", ++number, EscapeXml(Excerpt(section.title, 80)));
      body += fmt::format("<details id=\"s{}\"{}><summary>{}</summary>\n", number,
                          section.folded ? "" : " open", title);
    }
    for (const Block& block : section.blocks) {
      body += std::visit([](const auto& content) { return AsHtml(content); }, block);
    }
    if (!title.empty()) body += "</details>\n";
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style></head>
<body><nav><input type="search" placeholder="Find a benchmark" aria-label="Find a benchmark">
{2}</nav>
<main><h1{3}>{0}</h1>
{4}</main>
<script>{5}</script></body></html>
)",
                     EscapeXml(document.title), kPageStyle, links, ClassOf(document.tone), body,
                     kPageScript);
}

}  // namespace rankbench
