#include <fmt/format.h>

#include <string>
#include <variant>

#include "rankbench/common/report/document.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/common/report/terminal_table.h"

namespace rankbench {
namespace {

std::string AsText(const Heading& heading) {
  return '\n' + WrapLines(EscapeTerminal(heading.text)) + '\n';
}

std::string AsText(const Paragraph& paragraph) {
  return WrapLines(EscapeTerminal(paragraph.text)) + '\n';
}

std::string AsText(const List& list) {
  std::string text;
  for (const Item& item : list.items) text += "  " + EscapeTerminal(item.text) + '\n';
  return WrapLines(text);
}

std::string AsText(const Table& table) { return WriteForTerminal(table); }

std::string AsText(const Facts& facts) {
  constexpr std::size_t kTitleWidth = 11;
  std::string text;
  for (const auto& [title, value] : facts.lines) {
    text += fmt::format("{:<{}}{}\n", EscapeTerminal(title), kTitleWidth, EscapeTerminal(value));
  }
  return WrapLines(text, kTitleWidth);
}

std::string AsText(const Verbatim& verbatim) { return EscapeLines(verbatim.text, EscapeTerminal); }

std::string AsText(const Figure& /*figure*/) { return ""; }

std::string AsText(const Section& section) {
  std::string text = section.title.empty() ? "" : EscapeTerminal(section.title) + '\n';
  for (const Block& block : section.blocks) text += WriteText(block);
  return text;
}

}  // namespace

std::string WriteText(const Block& block) {
  return std::visit([](const auto& content) { return AsText(content); }, block);
}

std::string WriteText(const std::vector<Section>& sections) {
  std::string text;
  for (const Section& section : sections) text += '\n' + AsText(section);
  return text;
}

std::string WriteText(const Document& document) {
  std::string text = EscapeTerminal(document.title) + '\n';
  for (const Section& section : document.sections) {
    const bool is_opening = section.title.empty() && &section == &document.sections.front();
    text += (is_opening ? "" : "\n") + AsText(section);
  }
  return text;
}

}  // namespace rankbench
