#include "rankbench/common/report/terminal_table.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/escape.h"

namespace rankbench {
namespace {

constexpr std::size_t kTerminalWidth = 100;
constexpr std::string_view kGap = "  ";  // Before each column, and before a note.

// Where the first cell names its row, a table is split if it leaves that cell less than the one
// width, and each part leaves it the other.
constexpr std::size_t kLeastFirstColumn = 20;
constexpr std::size_t kUsualFirstColumn = 42;

using Indices = std::vector<std::size_t>;

// In code points of UTF-8.
std::size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

std::string TrimEnd(std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

// The note follows its row if it fits there, and else stands below. One that no line holds whole
// begins beside its row.
std::string WithNote(const std::string& line, const std::string& note) {
  constexpr std::size_t kIndent = 6;
  if (note.empty()) return line;
  if (Width(line) + kGap.size() + Width(note) <= kTerminalWidth) return line + "  " + note;
  if (kIndent + Width(note) > kTerminalWidth) return WrapLines(line + ' ' + note, kIndent);
  return line + '\n' + std::string(kIndent, ' ') + note;
}

class Fitter {
 public:
  explicit Fitter(Table table) : table_(std::move(table)), used_(table_.UsedColumns()) {
    for (Table::Column& column : table_.columns) column.title = EscapeTerminal(column.title);
    for (Table::Row& row : table_.rows) {
      for (std::string& cell : row.cells) cell = EscapeTerminal(cell);
      row.note = EscapeTerminal(row.note);
    }
    Measure();
  }

  bool FitsAsItIs() const { return WidthOf(used_) <= kTerminalWidth; }

  std::string Write() && {
    if (table_.keys == 0) {
      if (RoomBeside(used_) >= std::min(WidthOf({0}), kLeastFirstColumn)) return Draw(used_);
      const std::size_t wanted = std::min(WidthOf({0}), kUsualFirstColumn);
      return DrawInParts(1, [&](const Indices& shown) { return RoomBeside(shown) >= wanted; });
    }
    if (FitsWithNotes(used_)) return Draw(used_);
    tall_titles_ = true;
    Measure();
    if (FitsWithNotes(used_)) return Draw(used_);
    headings_ = true;
    std::erase(used_, 0);
    return DrawInParts(table_.keys, [&](const Indices& shown) { return FitsWithNotes(shown); });
  }

 private:
  // The upper line, which is empty unless the title is tall, and the lower one.
  std::pair<std::string, std::string> TitleOf(std::size_t column) const {
    const std::string& title = table_.columns[column].title;
    const std::size_t gap = tall_titles_ ? title.rfind(' ') : std::string::npos;
    if (gap == std::string::npos) return {"", title};
    return {title.substr(0, gap), title.substr(gap + 1)};
  }

  // Of its title and of those cells that are at most `most` wide.
  std::size_t ColumnWidth(std::size_t column, std::size_t most = std::string::npos) const {
    const auto [upper, lower] = TitleOf(column);
    std::size_t width = std::max(Width(upper), Width(lower));
    for (const Table::Row& row : table_.rows) {
      if (const std::size_t own = Width(row.Cell(column)); own <= most) {
        width = std::max(width, own);
      }
    }
    return width;
  }

  void Measure() {
    widths_.assign(table_.columns.size(), 0);
    for (const std::size_t column : used_) widths_[column] = ColumnWidth(column);
  }

  std::size_t WidthOf(const Indices& shown) const {
    std::size_t width = 0;
    for (const std::size_t column : shown) {
      width += widths_[column] > 0 ? kGap.size() + widths_[column] : 0;
    }
    return width;
  }

  // What the other columns leave to the first.
  std::size_t RoomBeside(Indices shown) const {
    std::erase(shown, 0);
    return kTerminalWidth - std::min(kTerminalWidth, WidthOf(shown));
  }

  bool IsShort(const Table::Row& row) const { return row.cells.size() < table_.columns.size(); }

  // The note of a short row is prose, which may wrap, and so is a heading.
  bool FitsWithNotes(const Indices& shown) const {
    const std::size_t width = WidthOf(shown);
    return width <= kTerminalWidth && std::ranges::all_of(table_.rows, [&](const Table::Row& row) {
             return headings_ || IsShort(row) || row.note.empty() ||
                    width + kGap.size() + Width(row.note) <= kTerminalWidth;
           });
  }

  // Each part repeats the columns before `keys`, and takes further ones while `fits`.
  template <typename Fits>
  std::string DrawInParts(std::size_t keys, const Fits& fits) {
    const Indices repeated(used_.begin(), std::ranges::lower_bound(used_, keys));
    std::string text;
    Indices shown;
    for (const std::size_t column : used_) {
      shown.push_back(column);
      if (shown.size() <= repeated.size() + 1 || fits(shown)) continue;
      shown.pop_back();
      text += Draw(shown, /*is_last=*/false) + '\n';
      shown = repeated;
      shown.push_back(column);
    }
    return text + Draw(shown);
  }

  std::string Align(const Indices& shown, std::span<const std::string> cells) const {
    std::string line;
    for (const std::size_t column : shown) {
      if (column >= cells.size()) break;
      const std::string padding(widths_[column] - Width(cells[column]), ' ');
      line += kGap;
      line +=
          table_.columns[column].align == kLeft ? cells[column] + padding : padding + cells[column];
    }
    return line;
  }

  std::string DrawTitles(const Indices& shown) const {
    std::vector<std::string> upper(table_.columns.size());
    std::vector<std::string> lower(upper.size());
    for (const std::size_t column : shown) std::tie(upper[column], lower[column]) = TitleOf(column);
    const std::string above = TrimEnd(Align(shown, upper));
    return (above.empty() ? "" : above + '\n') + TrimEnd(Align(shown, lower)) + '\n';
  }

  // Rows that their first cell names.
  std::string DrawNamedRows(const Indices& shown, bool with_notes) {
    const std::size_t most = std::max(RoomBeside(shown), kGap.size()) - kGap.size();
    const std::size_t whole = std::exchange(widths_[0], ColumnWidth(0, most));
    std::string text = DrawTitles(shown);
    for (Table::Row row : table_.rows) {
      if (Width(row.Cell(0)) > most) text += "  " + std::exchange(row.cells[0], "") + '\n';
      text += WithNote(TrimEnd(Align(shown, row.cells)), with_notes ? row.note : "") + '\n';
    }
    widths_[0] = whole;
    return text;
  }

  // Rows that several keys name, of which the first is shared with their neighbours.
  std::string DrawKeyedRows(const Indices& shown) const {
    std::string text = DrawTitles(shown);
    std::string last_heading;
    for (const Table::Row& row : table_.rows) {
      const std::string cells = Align(shown, row.cells);
      std::string note = row.note;
      if (headings_ && cells.empty()) {
        note.insert(0, row.cells.front() + "  ");
      } else if (headings_) {
        const std::string heading(
            Trim(row.cells.front() + "  " + (IsShort(row) ? "" : std::exchange(note, ""))));
        if (heading != last_heading) text += TrimEnd("  " + heading) + '\n';
        last_heading = heading;
      }
      text += TrimEnd(std::string(cells).append(kGap).append(note)) + '\n';
    }
    return WrapLines(text);
  }

  std::string Draw(const Indices& shown, bool is_last = true) {
    return table_.keys == 0 ? DrawNamedRows(shown, is_last) : DrawKeyedRows(shown);
  }

  Table table_;  // Escaped.
  Indices used_;
  std::vector<std::size_t> widths_;  // By column, and 0 for one that is not used.
  bool tall_titles_ = false;
  bool headings_ = false;
};

}  // namespace

std::string WrapLines(std::string_view text, std::size_t indent) {
  std::vector<std::string> lines;
  for (std::string_view rest : Split(text, '\n')) {
    std::string margin;
    while (margin.size() + rest.size() > kTerminalWidth) {
      const std::size_t gap = rest.rfind(' ', kTerminalWidth - margin.size());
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

bool FitsTerminal(const Table& table) { return Fitter(table).FitsAsItIs(); }

std::string WriteForTerminal(const Table& table) { return Fitter(table).Write(); }

}  // namespace rankbench
