#pragma once

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// The records in a file's bytes, whichever format they have. Empty if they are no result at all.
// Throws InputError for a result that cannot be used.
std::optional<Launch> ParseFile(std::istream& bytes, const ReadOptions& options,
                                bool must_have_content = false);

// Replaces the records that ParseFile found with their rows, of which there may be none.
Launch WithRows(Launch launch, std::string path);

// Adds what the reader says about the launch, and that it is incomplete, each after its path.
void AddWarnings(const Launch& launch, Warnings& warnings);

// The subfolder in which `ab` keeps what its commands print. Folders are read without it.
inline constexpr std::string_view kLogFolder = "launch_logs";

enum class Contents {
  kOther,
  kResult,      // Usable or not.
  kConversion,  // A result that `convert` wrote.
};

Contents ContentsOf(const std::string& path);

// The following throw InputError with the file's name in the message.

Launch LoadFile(const std::string& path, const ReadOptions& options);

// A file, or the files of a folder. What is no result is left out with a warning, unless it looks
// like a launch that died.
std::vector<Launch> LoadLaunches(const std::string& path, const ReadOptions& options,
                                 Warnings& warnings);

// Likewise with subfolders, and a result that cannot be used is left out too. A launch that crashed
// before its first row is kept, without results, if it names its hosts. Oldest first.
std::vector<Launch> LoadArchive(const std::string& folder, const ReadOptions& options,
                                Warnings& warnings);

// A file that should hold a result, and from which none can be had.
struct UnusableFile {
  std::string path;
  std::string why;
  bool is_lost = false;  // Its launch died or hung. Otherwise the fault may lie in reading it.
};

// Files, and folders with their subfolders, in no order. What is no launch at all is left out with
// a warning. It is for the caller to speak of the `unusable` files and of incomplete launches.
std::vector<Launch> LoadFleet(const std::vector<std::string>& paths, const ReadOptions& options,
                              std::vector<UnusableFile>& unusable, Warnings& warnings);

// By date, and by name where dates are equal. An undated launch gets the date in its path, or else
// the time at which the file was written.
void SortByDate(std::vector<Launch>& launches, Warnings& warnings);

}  // namespace rankbench::compare
