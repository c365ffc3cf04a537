#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/document.h"
#include "rankbench/common/report/escape.h"

namespace rankbench {
namespace {

// GitHub takes 65,536 characters in a comment.
constexpr std::size_t kMostBytes = 60'000;
constexpr std::size_t kMostEntries = 100;
constexpr std::size_t kMostTextBytes = 1000;

std::string Escape(std::string_view text) { return EscapeMarkdown(Excerpt(text, kMostTextBytes)); }

class Writer {
 public:
  std::string Write(const Document& document) && {
    if (document.whole_tables) most_entries_ = kMostBytes;
    text_ = "## " + Escape(document.title) + "\n\n";
    for (const Section& section : document.sections) {
      const std::string title = Excerpt(section.title, kMostTextBytes);
      if (!title.empty() &&
          !Add(section.folded ? "<details><summary>" + EscapeXml(title) + "</summary>\n\n"
                              : "### " + Escape(title) + "\n\n")) {
        break;
      }
      for (const Block& block : section.blocks) {
        std::visit([this](const auto& content) { Put(content); }, block);
      }
      if (section.folded) text_ += "</details>\n\n";
    }
    if (full_) text_ += "The rest does not fit in a comment. `--format=html` shows everything.\n";
    return std::move(text_);
  }

 private:
  bool Add(const std::string& piece) {
    full_ = full_ || text_.size() + piece.size() > kMostBytes;
    if (!full_) text_ += piece;
    return !full_;
  }

  template <typename Entry, typename Line>
  void AddEntries(const std::vector<Entry>& entries, const Line& line) {
    if (full_) return;
    std::size_t shown = 0;
    while (shown < std::min(entries.size(), most_entries_) && Add(line(entries[shown]))) ++shown;
    text_ +=
        shown < entries.size() ? fmt::format("\nAnd {} more.\n\n", entries.size() - shown) : "\n";
  }

  void Put(const Heading& heading) { Add("#### " + Escape(heading.text) + "\n\n"); }

  void Put(const Paragraph& paragraph) { Add(Escape(paragraph.text) + "\n\n"); }

  void Put(const List& list) {
    AddEntries(list.items, [](const Item& item) { return "- " + Escape(item.text) + '\n'; });
  }

  void Put(const Table& table) {
    const std::vector<std::size_t> columns = table.UsedColumns();
    const bool has_notes = table.HasNotes();
    std::string titles = "|";
    std::string rule = "|";
    for (const std::size_t column : columns) {
      titles += ' ' + Escape(table.columns[column].title) + " |";
      rule += table.columns[column].align == kLeft ? "---|" : "--:|";
    }
    Add(has_notes ? titles + " note |\n" + rule + "---|\n" : titles + '\n' + rule + '\n');
    AddEntries(table.rows, [&](const Table::Row& row) {
      std::string line = "|";
      for (const std::size_t column : columns) line += ' ' + Escape(row.Cell(column)) + " |";
      return line + (has_notes ? ' ' + Escape(row.note) + " |\n" : "\n");
    });
  }

  void Put(const Facts& facts) { Put(facts.AsTable()); }

  // An indented block has no fence that its text could close.
  void Put(const Verbatim& verbatim) {
    for (const std::string_view line : Split(verbatim.text, '\n')) {
      Add("    " + EscapeTerminal(line) + '\n');
    }
    text_ += full_ ? "" : "\n";
  }

  void Put(const Figure& /*figure*/) {}

  std::string text_;
  std::size_t most_entries_ = kMostEntries;
  bool full_ = false;
};

}  // namespace

std::string WriteMarkdown(const Document& document) { return Writer().Write(document); }

}  // namespace rankbench
