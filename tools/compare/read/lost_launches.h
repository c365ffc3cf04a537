// Launches that died or hung, and left too little in their folder to say so themselves.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// What a file that holds no result says of a failure.
struct Remains {
  bool is_blank = true;    // It has nothing but white space, or the zeros that a dead host leaves.
  bool has_crash = false;  // A program or its launcher reports one.
  std::string error;       // That report, or else an error with which the file begins.
  std::vector<std::string> hosts;  // On which it says that something failed.

  // Throws InputError.
  static Remains Read(const std::string& path);

  // "it is empty", or the error.
  std::string Describe() const;
};

// Leaving out a file that is no result would hide a launch that died before it printed one. These
// are the ones of `other_paths` that are named as the `launches` are but for their numbers, that
// have their extension and are blank or hold an error, or that are the log of a crash.
std::vector<std::string> FindLostLaunches(std::span<const Launch> launches,
                                          std::span<const std::string> other_paths);

// The ones of `other_paths` that are all there is of a launch: n3.log, n3.json.gz or a folder n3
// that was not read, where the `launches` have n1 and n2 but no n3.
std::vector<std::string> FindOrphans(std::span<const Launch> launches,
                                     std::span<const std::string> other_paths);

// "all_reduce_12.log" gives "all_reduce_#.log".
std::string WithoutNumbers(std::string_view name);

// A log without a footer may be an excerpt. Beside a log that goes on from its last row, it is a
// run that hung or was killed, and is marked as incomplete.
void MarkCutLogs(std::span<Launch> launches);

}  // namespace rankbench::compare
