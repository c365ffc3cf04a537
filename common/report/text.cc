#include <string>
#include <variant>

#include "rankbench/common/report/document.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/common/report/narrow_table.h"
#include "rankbench/common/report/terminal_table.h"

namespace rankbench {
namespace {

std::string AsText(const Paragraph& paragraph) {
  return WrapLines(EscapeTerminal(paragraph.text)) + '\n';
}

std::string AsText(const List& list) {
  std::string text;
  for (const Item& item : list.items) text += "  " + EscapeTerminal(item.text) + '\n';
  return WrapLines(text);
}

std::string AsText(const Table& table) { return WriteForTerminal(table); }

std::string AsText(const Verbatim& verbatim) { return EscapeLines(verbatim.text, EscapeTerminal); }

std::string AsText(const Figure& /*figure*/) { return ""; }

}  // namespace

std::string WriteText(const Document& document) {
  std::string text = EscapeTerminal(document.title) + '\n';
  for (const Section& section : document.sections) {
    if (!section.title.empty()) text += '\n' + EscapeTerminal(section.title) + '\n';
    for (const Block& block : section.blocks) {
      text += std::visit([](const auto& content) { return AsText(content); }, block);
    }
  }
  return text;
}

}  // namespace rankbench
