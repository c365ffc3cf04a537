#include "rankbench/common/report/terminal_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/escape.h"

namespace rankbench {
namespace {

constexpr std::size_t kTerminalWidth = 100;
constexpr std::size_t kColumnGap = 2;  // TextTable puts it before each column.

// A table is split if it leaves its first column less than the one, and each part leaves the other.
constexpr std::size_t kLeastFirstColumn = 20;
constexpr std::size_t kUsualFirstColumn = 42;

// In code points of UTF-8.
std::size_t ShownWidth(std::string_view text) {
  return std::ranges::count_if(EscapeTerminal(text),
                               [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

// With their gaps, and 0 for a column that is not shown.
std::vector<std::size_t> ColumnWidths(const Table& table) {
  std::vector<std::size_t> widths(table.columns.size());
  for (const Table::Row& row : table.rows) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (row.cells[i].empty()) continue;
      widths[i] = std::max({widths[i], kColumnGap + ShownWidth(row.cells[i]),
                            kColumnGap + ShownWidth(table.columns[i].title)});
    }
  }
  return widths;
}

std::size_t TotalWidth(std::span<const std::size_t> widths) {
  return std::reduce(widths.begin(), widths.end());
}

std::string WithNote(std::string line, const std::string& note) {
  if (note.empty()) return line + '\n';
  if (ShownWidth(line) + kColumnGap + ShownWidth(note) <= kTerminalWidth) {
    return fmt::format("{}  {}\n", line, EscapeTerminal(note));
  }
  // A note that no line holds whole begins beside its row.
  constexpr std::string_view kIndent = "     ";
  const bool fits_below = kIndent.size() + 1 + ShownWidth(note) <= kTerminalWidth;
  std::size_t width = fits_below ? kTerminalWidth : ShownWidth(line);
  for (const std::string_view word : Split(note, ' ')) {
    if (width + 1 + ShownWidth(word) > kTerminalWidth) {
      line.append("\n").append(kIndent);
      width = kIndent.size();
    }
    line += ' ' + EscapeTerminal(word);
    width += 1 + ShownWidth(word);
  }
  return line + '\n';
}

// The first column and those from `from` up to `to`, which leave `room` for it.
std::string WriteColumns(const Table& table, std::size_t from, std::size_t to, std::size_t room) {
  const auto pick = [&](const auto& all) {
    auto picked = all;
    picked.resize(to);
    picked.erase(picked.begin() + 1, picked.begin() + static_cast<std::ptrdiff_t>(from));
    return picked;
  };
  const auto stands_alone = [&](const Table::Row& row) {
    return kColumnGap + ShownWidth(row.cells.front()) > room;
  };
  TextTable aligned(pick(table.columns));
  for (const Table::Row& row : table.rows) {
    std::vector<std::string> cells = pick(row.cells);
    if (stands_alone(row)) cells.front() = " ";
    aligned.Add(std::move(cells));
  }
  const std::string rendered = aligned.Render();
  const std::vector<std::string_view> lines = Split(rendered, '\n');
  std::string text = std::string(lines.front()) + '\n';
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Table::Row& row = table.rows[i];
    if (stands_alone(row)) text += fmt::format("  {}\n", EscapeTerminal(row.cells.front()));
    text += WithNote(std::string(lines[i + 1]), to == table.columns.size() ? row.note : "");
  }
  return text;
}

}  // namespace

bool FitsTerminal(const Table& table) { return TotalWidth(ColumnWidths(table)) <= kTerminalWidth; }

std::string WriteForTerminal(const Table& table) {
  const std::vector<std::size_t> widths = ColumnWidths(table);
  const auto room_beside = [&](std::size_t from, std::size_t to) {
    return kTerminalWidth -
           std::min(kTerminalWidth, TotalWidth(std::span(widths).subspan(from, to - from)));
  };
  const std::size_t count = widths.size();
  if (room_beside(1, count) >= std::min(widths.front(), kLeastFirstColumn)) {
    return WriteColumns(table, 1, count, room_beside(1, count));
  }
  std::vector<std::string> parts;
  for (std::size_t from = 1, to = 2; from < count; from = to++) {
    const std::size_t wanted = std::min(widths.front(), kUsualFirstColumn);
    while (to < count && room_beside(from, to + 1) >= wanted) ++to;
    parts.push_back(WriteColumns(table, from, to, room_beside(from, to)));
  }
  return Join(parts, "\n");
}

}  // namespace rankbench
