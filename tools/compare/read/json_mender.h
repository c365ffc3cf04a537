#pragma once

#include <string>
#include <string_view>

namespace rankbench::compare {

struct MendedJson {
  std::string text;    // A valid JSON array of the results that were found.
  std::string damage;  // If a part of a result is lost: "it is cut short at line 7".
};

// Makes valid JSON of what a crashed or chatty benchmark wrote. It takes out a launcher's tags and
// the lines of a log, turns NaN into null, escapes what old versions of Google Benchmark left raw,
// and closes a file that stops anywhere. Throws InputError for numbers with a decimal comma.
MendedJson MendJson(std::string_view text);

}  // namespace rankbench::compare
