#include "rankbench/common/base/regex.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <regex>
#include <utility>

#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

constexpr std::size_t kMostExpressionBytes = 4096;

// A back-reference needs libstdc++'s backtracking matcher, which recurses for each character.
constexpr std::size_t kMostBytesToBacktrack = 1024;

// What stands outside a set, and how std::regex spells it. GNU's anchors, such as \< for the start
// of a word, are escaped characters in ECMAScript, as in BM_copy\<int\>. So they match either.
constexpr auto kRespellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {R"(\<)", R"((?:<|\b(?=\w)))"},
    {R"(\>)", R"((?:>|\b(?!\w)))"},
    {R"(\`)", "(?:`|^)"},
    {R"(\')", "(?:'|$)"},
    {"{,", "{0,"},
});

// Respells an expression for std::regex.
class Translation {
 public:
  // With `all_groups_count`, (?:...) has a number like any other group. Stored rules that have a
  // back-reference count it so.
  Translation(std::string_view text, bool all_groups_count)
      : rest_(text), all_groups_count_(all_groups_count) {
    while (!rest_.empty()) TakeToken();
  }

  const std::string& text() const { return text_; }
  bool refers_back() const { return refers_back_; }

 private:
  void Emit(std::size_t taken, std::string_view spelling) {
    text_ += spelling;
    rest_.remove_prefix(std::min(taken, rest_.size()));
  }

  void TakeToken() {
    for (const auto& [form, spelling] : kRespellings) {
      if (rest_.starts_with(form)) return Emit(form.size(), spelling);
    }
    switch (rest_.front()) {
      case '\\':
        return TakeEscape();
      case '[':
        return TakeSet();
      case '(':
        ++depth_;
        return Emit(all_groups_count_ && rest_.starts_with("(?:") ? 3 : 1, "(");
      case ')':  // One that closes nothing is itself.
        return Emit(1, std::exchange(depth_, std::max(depth_ - 1, 0)) > 0 ? ")" : "\\)");
      default:
        return Emit(1, rest_.substr(0, 1));
    }
  }

  void TakeEscape() {
    const char escaped = rest_.size() > 1 ? rest_[1] : '\0';
    if (escaped >= '1' && escaped <= '9') {
      refers_back_ = true;
      return Emit(2, fmt::format("(?:\\{})", escaped));  // A digit that follows is no part of it.
    }
    // Without their hexadecimal digits, \x and \u are letters.
    const std::size_t digits = escaped == 'x' ? 2 : (escaped == 'u' ? 4 : 0);
    const auto is_digit = [](unsigned char c) { return std::isxdigit(c) != 0; };
    const bool is_letter = digits > 0 && std::ranges::count_if(rest_.substr(2, digits), is_digit) <
                                             static_cast<std::ptrdiff_t>(digits);
    Emit(2, is_letter ? rest_.substr(1, 1) : rest_.substr(0, 2));
  }

  // A backslash escapes inside a set, unless the set would then have no end, as [^\] has none.
  void TakeSet() {
    for (const bool escapes : {true, false}) {
      if (const auto set = ReadSet(escapes)) return Emit(set->first, set->second);
    }
    Emit(1, "[");
  }

  // Its length and its spelling, if it has an end. A "]" that comes first is a member.
  std::optional<std::pair<std::size_t, std::string>> ReadSet(bool escapes) const {
    const std::size_t first = rest_.starts_with("[^") ? 2 : 1;
    std::string set(rest_.substr(0, first));
    for (std::size_t at = first; at < rest_.size();) {
      if (rest_[at] == ']' && at > first) return std::pair(at + 1, set + ']');
      at += AppendMember(rest_.substr(at), escapes, set);
    }
    return std::nullopt;
  }

  // Returns the length of the member that `text` starts with.
  static std::size_t AppendMember(std::string_view text, bool escapes, std::string& set) {
    const auto append_character = [&](char c) {
      if (std::ispunct(static_cast<unsigned char>(c)) != 0) set += '\\';
      set += c;
    };
    if (text.starts_with("[:") || text.starts_with("[.") || text.starts_with("[=")) {
      if (const std::size_t end = text.find(std::string{text[1], ']'}, 3);
          end != std::string_view::npos) {
        // std::regex knows [.hyphen.], but not [.-.].
        if (end == 3 && text[1] != ':') {
          append_character(text[2]);
        } else {
          set += text.substr(0, end + 2);
        }
        return end + 2;
      }
    }
    const std::size_t length = escapes && text.front() == '\\' ? 2 : 1;
    if (length == 2 || text.front() == '-') {
      set += text.substr(0, length);
    } else {
      append_character(text.front());
    }
    return length;
  }

  std::string_view rest_;
  bool all_groups_count_;
  std::string text_;
  int depth_ = 0;
  bool refers_back_ = false;
};

}  // namespace

struct Regex::Compiled {
  bool backtracks = false;
  std::regex itself;
  std::regex with_prefix;  // A search starts over at each character. This needs only one pass.
};

Regex::Regex(std::string text) : text_(std::move(text)) {
  if (text_.size() > kMostExpressionBytes) {
    throw InputError(
        fmt::format("a regular expression may have at most {} bytes", kMostExpressionBytes));
  }
  const bool backtracks = Translation(text_, /*all_groups_count=*/false).refers_back();
  const Translation translation(text_, backtracks);
  // __polynomial selects libstdc++'s breadth-first matcher. The backtracking one overflows the
  // stack on a long name, and takes exponential time for (a+)+$.
  const auto syntax = backtracks ? std::regex::ECMAScript
                                 : std::regex::ECMAScript | std::regex_constants::__polynomial;
  try {
    compiled_ = std::make_shared<const Compiled>(
        Compiled{backtracks, std::regex(translation.text(), syntax),
                 std::regex("[^]*(?:" + translation.text() + ")", syntax)});
  } catch (const std::regex_error& error) {
    constexpr std::size_t kMostQuoted = 80;
    throw InputError(fmt::format("'{}{}' is not a regular expression: {}",
                                 text_.substr(0, kMostQuoted),
                                 text_.size() > kMostQuoted ? "..." : "", error.what()));
  }
}

void Regex::CheckLength(const std::string& name) const {
  if (compiled_->backtracks && name.size() > kMostBytesToBacktrack) {
    throw InputError(fmt::format("'{}' has a back-reference, so it takes names of at most {} bytes",
                                 text_, kMostBytesToBacktrack));
  }
}

bool Regex::FoundIn(const std::string& name) const {
  CheckLength(name);
  return std::regex_search(name, compiled_->with_prefix, std::regex_constants::match_continuous);
}

std::string Regex::ReplaceAll(const std::string& name, std::string_view replacement) const {
  CheckLength(name);
  std::string replaced;
  auto flags = std::regex_constants::match_not_null;
  auto done = name.begin();
  for (std::smatch match; std::regex_search(done, name.end(), match, compiled_->itself, flags);) {
    replaced.append(done, match[0].first).append(replacement);
    done = match[0].second;
    flags |= std::regex_constants::match_prev_avail;
  }
  return replaced.append(done, name.end());
}

}  // namespace rankbench
