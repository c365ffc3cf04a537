#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rankbench {

// A benchmark's name taken apart: "all_reduce/float32/sum/bytes:8/ranks:2/manual_time" is a
// family, two variants and two parameters. Google Benchmark's "manual_time" is left out.
struct Name {
  std::string family;
  std::vector<std::string> variants;
  std::vector<std::pair<std::string, std::string>> parameters;

  static Name Parse(std::string_view text);

  // The parameter `key`, if the name has it and it is a whole number.
  std::optional<std::size_t> Number(std::string_view key) const;
};

}  // namespace rankbench
