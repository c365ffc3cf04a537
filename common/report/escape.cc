#include "rankbench/common/report/escape.h"

#include <cctype>
#include <cstddef>

#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

bool IsOneOf(std::string_view c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

bool IsWordAt(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

// GitHub makes links of "@name", "#12", "https://" and "www.", and pictures of ":smile:".
bool StartsLink(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at + 1);
  if (text[at] == ':') {
    const std::size_t end = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_+");
    const bool is_emoji =
        !IsWordAt(text, at - 1) && end > 0 && end != std::string_view::npos && rest[end] == ':';
    return rest.starts_with("//") || is_emoji;
  }
  return text[at] == '@' || (text[at] == '#' && IsWordAt(text, at + 1)) ||
         (text[at] == 'w' && rest.starts_with("ww."));
}

// At the start of a paragraph or an item, "- x" and "1. x" would begin a list.
bool StartsList(std::string_view text, std::size_t at) {
  if (at + 1 < text.size() && text[at + 1] != ' ' && text[at + 1] != '-') return false;
  if (text[at] == '-' || text[at] == '+') return at == 0;
  return (text[at] == '.' || text[at] == ')') && at > 0 &&
         text.find_first_not_of("0123456789") == at;
}

}  // namespace

std::string EscapeTerminal(std::string_view text) {
  return Printable(ValidUtf8(std::string(text)));
}

std::string EscapeXml(std::string_view text) {
  const std::string printable = EscapeTerminal(text);
  std::string escaped;
  for (const char c : printable) {
    switch (c) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += c;
    }
    // XML has no U+FFFE and U+FFFF, so they become U+FFFD.
    if ((c & 0xfe) == 0xbe && escaped.size() > 2 &&
        escaped.compare(escaped.size() - 3, 2, "\xef\xbf") == 0) {
      escaped.back() = '\xbd';
    }
  }
  return escaped;
}

std::string EscapeMarkdown(std::string_view text) {
  constexpr std::string_view kWordJoiner = "&#8288;";
  const std::string printable = EscapeTerminal(Trim(text));
  std::string escaped;
  for (std::size_t at = 0; at < printable.size(); ++at) {
    const std::string_view c = std::string_view(printable).substr(at, 1);
    const bool inside_word = IsWordAt(printable, at - 1) && IsWordAt(printable, at + 1);
    if (IsOneOf(c, "\\`*[]|~$#") || (c == "_" && !inside_word) || StartsList(printable, at)) {
      escaped += '\\';
    }
    // After a minus and a blank, as in "570 -> 580", the bracket means nothing.
    const bool is_arrow = c == ">" && escaped.ends_with(" -");
    escaped += IsOneOf(c, "&<>") && !is_arrow ? EscapeXml(c) : std::string(c);
    if (StartsLink(printable, at)) escaped += kWordJoiner;
  }
  return escaped;
}

std::string EscapeLines(std::string_view text, std::string (*escape)(std::string_view)) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string escaped;
  for (const std::string_view line : Split(text, '\n')) escaped += escape(line) + '\n';
  return escaped;
}

}  // namespace rankbench
