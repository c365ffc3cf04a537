#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace rankbench::compare {

// A regular expression in std::regex's default grammar, without back-references: the operators and
// classes of POSIX extended, as in --benchmark_filter, and \d, \w, \s and (?:...).
class Pattern {
 public:
  // Throws InputError.
  explicit Pattern(std::string text);

  const std::string& text() const { return text_; }

  bool FoundIn(const std::string& name) const;

  // `replacement` is plain text.
  std::string ReplaceAll(const std::string& name, std::string_view replacement) const;

 private:
  struct Compiled;

  std::string text_;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace rankbench::compare
