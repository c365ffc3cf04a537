#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rankbench {

// A benchmark's name with its parts. "all_reduce/float32/sum/bytes:8/ranks:2/manual_time" has a
// family, two variants and two parameters. Google Benchmark's "manual_time" is in the text alone.
class Name {
 public:
  using Parameter = std::pair<std::string, std::string>;

  // For a name that arrives as text, from a file or from Google Benchmark.
  static Name Parse(std::string_view text);

  // Both add a part at the end.
  Name& Add(std::string_view variant);
  Name& Add(std::string_view key, std::string_view value);

  const std::string& text() const { return text_; }
  const std::string& family() const { return family_; }
  const std::vector<std::string>& variants() const { return variants_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }

  // The parameter `key`, if the name has it and it is a whole number.
  std::optional<std::size_t> Number(std::string_view key) const;

 private:
  std::string text_;
  std::string family_;
  std::vector<std::string> variants_;
  std::vector<Parameter> parameters_;
};

}  // namespace rankbench
