#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/report/text_table.h"

namespace rankbench {

inline constexpr std::size_t kScreenColumns = 100;

// `text` with its long lines broken at spaces. The rest of a line follows `indent` spaces.
std::string WrapLines(std::string_view text, std::size_t indent = 4);

// A TextTable that fits the screen and loses nothing. It takes as many of these steps as it needs:
// titles on two lines; the first cell and the note as a heading over the lines that share them; and
// further tables for the columns that are left over.
class NarrowTable {
 public:
  // The first `keys` columns say which line it is, so each further table repeats them.
  explicit NarrowTable(std::vector<TextTable::Column> columns, std::size_t keys = 1);

  // As in TextTable. With fewer cells than columns, the note stays on its line and may wrap.
  void Add(std::vector<std::string> cells, std::string note = "");

  std::string Render() const;

 private:
  enum class Style { kPlain, kTallTitles, kHeadings };

  struct Line {
    std::vector<std::string> cells;
    std::string note;
  };

  using Indices = std::vector<std::size_t>;

  TextTable Titles(const Indices& shown, Style style) const;
  std::string Draw(const Indices& shown, Style style, bool with_prose) const;
  bool Fits(const Indices& shown, Style style) const;

  std::vector<TextTable::Column> columns_;
  std::size_t keys_;
  std::vector<Line> lines_;
};

}  // namespace rankbench
