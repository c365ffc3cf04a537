// The one dialect of --benchmark_filter, --filter and rules.
//
//   Regex(R"(^all_reduce/.*/bytes:\d+)").FoundIn(name)
//
// It is ECMAScript's, widened so that an expression for `grep -E` means the same as there.

#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace rankbench {

class Regex {
 public:
  // Throws InputError.
  explicit Regex(std::string text);

  const std::string& text() const { return text_; }

  // It takes linear time, unless the expression has a back-reference. Then both throw InputError
  // for a name of over 1,024 bytes.
  bool FoundIn(const std::string& name) const;

  // Replaces the matches that are not empty. `replacement` is plain text.
  std::string ReplaceAll(const std::string& name, std::string_view replacement) const;

 private:
  struct Compiled;

  void CheckLength(const std::string& name) const;

  std::string text_;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace rankbench
