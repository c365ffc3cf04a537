#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace rankbench {

// A report before it is written as text, Markdown or HTML. All its strings are plain text, which
// each writer escapes; only a Figure holds markup.

enum class Medium { kText, kMarkdown, kHtml };
enum class Tone { kPlain, kBad, kGood, kUnsure };

// Of a part of a section.
struct Heading {
  std::string text;
};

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
  enum class Align { kLeft, kRight };

  struct Column {
    std::string title;
    Align align = Align::kRight;
  };

  struct Row {
    std::vector<std::string> cells;  // A row without figures may have fewer than there are columns.
    std::string note;
    Tone tone = Tone::kPlain;
    std::map<std::size_t, Tone> cell_tones;  // By column.

    std::string_view Cell(std::size_t column) const {
      return column < cells.size() ? cells[column] : std::string_view();
    }
  };

  std::vector<Column> columns;
  std::vector<Row> rows;
  // How many columns say which row it is, where rows share their first cell. 0 if that cell alone
  // does.
  std::size_t keys = 0;

  // The columns in which some cell is not empty.
  std::vector<std::size_t> UsedColumns() const;
  bool HasNotes() const;
};

// Values that each have a short title.
struct Facts {
  std::vector<std::pair<std::string, std::string>> lines;

  Table AsTable() const;
};

// Lines that keep their layout, such as a command.
struct Verbatim {
  std::string text;
};

// Only HTML shows it.
struct Figure {
  std::string html;
};

using Block = std::variant<Heading, Paragraph, List, Table, Facts, Verbatim, Figure>;
using Blocks = std::vector<Block>;

struct Section {
  std::string title;  // Empty for the opening.
  std::vector<Block> blocks;
  bool folded = false;
};

struct Document {
  std::string title;
  Tone tone = Tone::kPlain;
  std::vector<Section> sections;
  bool whole_tables = false;  // Otherwise Markdown gives only the first rows of a long one.
};

inline constexpr auto kLeft = Table::Align::kLeft;

List ListOf(const std::vector<std::string>& texts, Tone tone = Tone::kPlain);

std::string WriteText(const Document& document);

// For a console that prints as it goes. An empty line comes before each section.
std::string WriteText(const Block& block);
std::string WriteText(const std::vector<Section>& sections);

// Short enough for a comment on a pull request; says what it leaves out.
std::string WriteMarkdown(const Document& document);

// One page that loads nothing.
std::string WriteHtml(const Document& document);

}  // namespace rankbench
