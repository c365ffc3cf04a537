#include "rankbench/common/report/narrow_table.h"

#include <algorithm>
#include <utility>

#include "rankbench/common/base/text.h"

namespace rankbench {

std::string WrapLines(std::string_view text, std::size_t indent) {
  std::vector<std::string> lines;
  for (std::string_view rest : Split(text, '\n')) {
    std::string margin;
    while (margin.size() + rest.size() > kScreenColumns) {
      const std::size_t gap = rest.rfind(' ', kScreenColumns - margin.size());
      // A word that is longer than a line stays whole.
      if (gap == std::string_view::npos || Trim(rest.substr(0, gap)).empty()) break;
      lines.push_back(margin + std::string(rest.substr(0, rest.find_last_not_of(' ', gap) + 1)));
      rest = Trim(rest.substr(gap));
      margin.assign(indent, ' ');
    }
    lines.push_back(margin + std::string(rest));
  }
  return Join(lines, "\n");
}

NarrowTable::NarrowTable(std::vector<TextTable::Column> columns, std::size_t keys)
    : columns_(std::move(columns)), keys_(keys) {}

void NarrowTable::Add(std::vector<std::string> cells, std::string note) {
  lines_.push_back({std::move(cells), std::move(note)});
}

TextTable NarrowTable::Titles(const Indices& shown, Style style) const {
  std::vector<TextTable::Column> upper;
  std::vector<std::string> lower;
  for (const std::size_t i : shown) {
    const auto& [title, align] = columns_[i];
    const std::size_t gap = title.rfind(' ');
    upper.push_back({gap == std::string::npos ? "" : title.substr(0, gap), align});
    lower.push_back(title.substr(gap + 1));
  }
  const bool is_tall = style != Style::kPlain && std::ranges::any_of(upper, [](const auto& column) {
                         return !column.title.empty();
                       });
  if (!is_tall) {
    for (std::size_t i = 0; i < shown.size(); ++i) upper[i] = columns_[shown[i]];
  }
  TextTable table(upper);
  if (is_tall) table.Add(std::move(lower));
  return table;
}

// Prose is what may wrap: the headings, and the notes of short lines.
std::string NarrowTable::Draw(const Indices& shown, Style style, bool with_prose) const {
  TextTable table = Titles(shown, style);
  std::string last_heading;
  for (const auto& [all_cells, note] : lines_) {
    std::vector<std::string> cells;
    for (const std::size_t i : shown) {
      if (i < all_cells.size()) cells.push_back(all_cells[i]);
    }
    const bool is_short = all_cells.size() < columns_.size();
    std::string shown_note = with_prose || !is_short ? note : "";
    if (style == Style::kHeadings && with_prose && cells.empty()) {
      shown_note = all_cells.front() + "  " + note;
    } else if (style == Style::kHeadings) {
      const std::string heading(
          Trim(all_cells.front() + "  " + (is_short ? "" : std::exchange(shown_note, ""))));
      if (with_prose && heading != last_heading) table.Add({}, heading);
      last_heading = heading;
    }
    table.Add(std::move(cells), shown_note);
  }
  return table.Render();
}

bool NarrowTable::Fits(const Indices& shown, Style style) const {
  const std::string text = Draw(shown, style, /*with_prose=*/false);
  return std::ranges::all_of(Split(text, '\n'),
                             [](std::string_view line) { return line.size() <= kScreenColumns; });
}

std::string NarrowTable::Render() const {
  Indices used;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const auto fills = [&](const Line& line) {
      return i < line.cells.size() && !line.cells[i].empty();
    };
    if (std::ranges::any_of(lines_, fills)) used.push_back(i);
  }
  for (const Style style : {Style::kPlain, Style::kTallTitles}) {
    if (Fits(used, style)) return WrapLines(Draw(used, style, /*with_prose=*/true));
  }

  std::erase(used, 0);
  const Indices keys(used.begin(), std::ranges::lower_bound(used, keys_));
  std::string text;
  Indices shown;
  for (const std::size_t i : used) {
    shown.push_back(i);
    if (shown.size() <= keys.size() + 1 || Fits(shown, Style::kHeadings)) continue;
    shown.pop_back();
    text += Draw(shown, Style::kHeadings, /*with_prose=*/true) + '\n';
    shown = keys;
    shown.push_back(i);
  }
  return WrapLines(text + Draw(shown, Style::kHeadings, /*with_prose=*/true));
}

}  // namespace rankbench
