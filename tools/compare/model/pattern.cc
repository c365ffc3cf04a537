#include "rankbench/tools/compare/model/pattern.h"

#include <regex.h>

#include <cstddef>
#include <optional>
#include <regex>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kMaxPatternBytes = 4096;

// This selects libstdc++'s breadth-first matcher. The default one recurses for each character, so
// it overflows the stack on a long name, and takes exponential time for "(a+)+$".
constexpr auto kSyntax = std::regex::ECMAScript | std::regex_constants::__polynomial;

// As in POSIX, a "]" that is first in a set, as in "[^]]", is a member. std::regex wants "[^\]]".
std::string EscapeLeadingBrackets(const std::string& text) {
  static const std::regex up_to_set(R"(((?:\\.|\[(?!\^?\])[^\]]*\]|[^\\[])*\[\^?)\]([^\]]*\]))",
                                    kSyntax);
  return std::regex_replace(text, up_to_set, "$1\\]$2", std::regex_constants::match_continuous);
}

}  // namespace

struct Pattern::Compiled {
  using Match = std::optional<std::pair<std::size_t, std::size_t>>;  // Its start and its end.

  explicit Compiled(const std::string& text) {
    try {
      const std::string escaped = EscapeLeadingBrackets(text);
      itself.assign(escaped, kSyntax);
      with_prefix.assign("[^]*(?:" + escaped + ")", kSyntax);
    } catch (const std::regex_error& error) {
      // Stored rules files may have forms that only the C library takes. It lacks \d.
      regex_t compiled{};
      if (error.code() == std::regex_constants::error_space || Contains(text, "\\d") ||
          Contains(text, "\\D") || regcomp(&compiled, text.c_str(), REG_EXTENDED) != 0) {
        throw;
      }
      posix = compiled;
    }
  }
  ~Compiled() {
    if (posix) regfree(&*posix);
  }
  Compiled(const Compiled&) = delete;
  Compiled& operator=(const Compiled&) = delete;

  // The first match from `from` on that is not empty.
  Match Find(const std::string& name, std::size_t from) const {
    if (posix) {
      regmatch_t match{};
      const bool found = regexec(&*posix, &name[from], 1, &match, from > 0 ? REG_NOTBOL : 0) == 0;
      return found && match.rm_eo > match.rm_so ? Match({from + match.rm_so, from + match.rm_eo})
                                                : std::nullopt;
    }
    std::cmatch match;
    auto flags = std::regex_constants::match_not_null;
    if (from > 0) flags |= std::regex_constants::match_prev_avail;
    if (!std::regex_search(&name[from], name.data() + name.size(), match, itself, flags)) {
      return std::nullopt;
    }
    return Match({match[0].first - name.data(), match[0].second - name.data()});
  }

  std::regex itself;
  // A search starts over at each character. This finds the same in one pass over the name.
  std::regex with_prefix;
  std::optional<regex_t> posix;  // Replaces both.
};

Pattern::Pattern(std::string text) : text_(std::move(text)) {
  if (text_.size() > kMaxPatternBytes) {
    throw InputError(Format("a regular expression may have at most {} bytes", kMaxPatternBytes));
  }
  try {
    compiled_ = std::make_shared<const Compiled>(text_);
  } catch (const std::regex_error& error) {
    throw InputError(Format("'{}' is not a regular expression: {}", Excerpt(text_), error.what()));
  }
}

bool Pattern::FoundIn(const std::string& name) const {
  if (compiled_->posix) return regexec(&*compiled_->posix, name.c_str(), 0, nullptr, 0) == 0;
  return std::regex_search(name, compiled_->with_prefix, std::regex_constants::match_continuous);
}

std::string Pattern::ReplaceAll(const std::string& name, std::string_view replacement) const {
  std::string replaced;
  std::size_t done = 0;
  while (const auto match = compiled_->Find(name, done)) {
    replaced.append(name, done, match->first - done).append(replacement);
    done = match->second;
  }
  return replaced.append(name, done);
}

}  // namespace rankbench::compare
