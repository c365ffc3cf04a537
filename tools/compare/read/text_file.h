#pragma once

#include <cstddef>
#include <fstream>
#include <istream>
#include <sstream>
#include <string>

#include "rankbench/common/base/units.h"

namespace rankbench::compare {

// The limit for a file that has to be held in memory.
inline constexpr std::size_t kMaxFileBytes = 512 * kMiB;

// Everything here throws InputError, and leaves naming the file to the caller.

std::ifstream OpenFile(const std::string& path);

// Reads UTF-8, or UTF-16 with its byte-order mark, as pieces of UTF-8 without the mark. A piece may
// end inside a character, so the caller applies ValidUtf8 to what it has put together.
class TextStream {
 public:
  explicit TextStream(std::istream& bytes);

  // Empty at the end.
  std::string Next();

  // Appends all that is left to `text`.
  void AppendRest(std::string& text);

 private:
  std::istream* bytes_;
  std::string first_;
  std::istringstream converted_;
};

// A whole file or pipe as valid UTF-8.
std::string ReadText(const std::string& path);

}  // namespace rankbench::compare
