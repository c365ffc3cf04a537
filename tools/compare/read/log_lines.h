#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace rankbench::compare {

// A line as a launcher passes it on: "[1,0]<stdout>:", "[0] " or " 0: ", then the program's text.
struct TaggedLine {
  std::string_view tag;  // Empty where the line has none.
  std::string text;      // Without the tags that the launcher put in wherever output paused.

  static TaggedLine Parse(std::string_view line);
};

// Who says in a line that a run did not end well: nccl-tests itself, or what started it.
enum class Reporter { kNobody, kProgram, kLauncher };
Reporter WhoReportsACrash(std::string_view line);

// Cuts the pieces of a log into lines of valid UTF-8, without a launcher's tags, a terminal's
// colours and a web page's no-break spaces. It holds one line at a time, and at most 64 KiB of it.
class LogLines {
 public:
  using Reader = std::function<void(std::string line, std::size_t number)>;

  explicit LogLines(Reader read) : read_(std::move(read)) {}

  void Add(std::string_view piece);

  // Passes on a last line that has no line end.
  void Flush();

  std::size_t finished_lines() const { return finished_lines_; }

 private:
  Reader read_;
  std::string line_;
  std::size_t finished_lines_ = 0;
  char previous_end_ = 0;
};

}  // namespace rankbench::compare
