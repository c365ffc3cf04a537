#include "rankbench/tools/compare/model/pattern.h"

#include <cstddef>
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
  explicit Compiled(const std::string& text)
      : itself(text, kSyntax), with_prefix("[^]*(?:" + text + ")", kSyntax) {}

  std::regex itself;
  // A search starts over at each character. This finds the same in one pass over the name.
  std::regex with_prefix;
};

Pattern::Pattern(std::string text) : text_(std::move(text)) {
  if (text_.size() > kMaxPatternBytes) {
    throw InputError(Format("a regular expression may have at most {} bytes", kMaxPatternBytes));
  }
  try {
    compiled_ = std::make_shared<const Compiled>(EscapeLeadingBrackets(text_));
  } catch (const std::regex_error& error) {
    throw InputError(Format("'{}' is not a regular expression: {}", Excerpt(text_), error.what()));
  }
}

bool Pattern::FoundIn(const std::string& name) const {
  return std::regex_search(name, compiled_->with_prefix, std::regex_constants::match_continuous);
}

std::string Pattern::ReplaceAll(const std::string& name, std::string_view replacement) const {
  std::string replaced;
  auto done = name.begin();
  for (std::sregex_iterator match(name.begin(), name.end(), compiled_->itself,
                                  std::regex_constants::match_not_null);
       match != std::sregex_iterator(); ++match) {
    replaced.append(done, (*match)[0].first).append(replacement);
    done = (*match)[0].second;
  }
  return replaced.append(done, name.end());
}

}  // namespace rankbench::compare
