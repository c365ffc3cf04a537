#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "rankbench/common/report/text_table.h"

namespace rankbench {

// A report before it is written as text, Markdown or HTML. All its strings are plain text, which
// each writer escapes; only a Figure holds markup.

enum class Medium { kText, kMarkdown, kHtml };
enum class Tone { kPlain, kBad, kGood, kUnsure };

struct Paragraph {
  std::string text;
};

struct Item {
  std::string text;
  Tone tone = Tone::kPlain;
};

struct List {
  std::vector<Item> items;
};

struct Table {
  struct Row {
    std::vector<std::string> cells;
    std::string note;
    Tone tone = Tone::kPlain;
    std::map<std::size_t, Tone> cell_tones;  // By column.
  };

  std::vector<TextTable::Column> columns;
  std::vector<Row> rows;

  // The columns in which some cell is not empty.
  std::vector<std::size_t> UsedColumns() const;
  bool HasNotes() const;
};

// Lines that keep their layout: a command, or a table that is already aligned.
struct Verbatim {
  std::string text;
};

// Only HTML shows it.
struct Figure {
  std::string html;
};

using Block = std::variant<Paragraph, List, Table, Verbatim, Figure>;

struct Section {
  std::string title;  // Empty for the opening.
  std::vector<Block> blocks;
  bool folded = false;
};

struct Document {
  std::string title;
  Tone tone = Tone::kPlain;
  std::vector<Section> sections;
};

inline constexpr auto kLeft = TextTable::Align::kLeft;

List ListOf(const std::vector<std::string>& texts, Tone tone = Tone::kPlain);

std::string WriteText(const Document& document);

// Short enough for a comment on a pull request; says what it leaves out.
std::string WriteMarkdown(const Document& document);

// One page that loads nothing.
std::string WriteHtml(const Document& document);

}  // namespace rankbench
