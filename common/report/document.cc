#include "rankbench/common/report/document.h"

#include <algorithm>

namespace rankbench {

std::vector<std::size_t> Table::UsedColumns() const {
  std::vector<std::size_t> used;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (std::ranges::any_of(rows, [&](const Row& row) { return !row.Cell(column).empty(); })) {
      used.push_back(column);
    }
  }
  return used;
}

bool Table::HasNotes() const {
  return std::ranges::any_of(rows, [](const Row& row) { return !row.note.empty(); });
}

Table Facts::AsTable() const {
  Table table{.columns = {{"item", kLeft}, {"value", kLeft}}};
  for (const auto& [title, value] : lines) table.rows.push_back({{title, value}});
  return table;
}

List ListOf(const std::vector<std::string>& texts, Tone tone) {
  List list;
  for (const std::string& text : texts) list.items.push_back({text, tone});
  return list;
}

}  // namespace rankbench
