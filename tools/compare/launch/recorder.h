#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

struct LaunchOptions {
  std::string folder;
  bool resume = false;
  std::optional<unsigned> seed;
  bool capture = false;  // The result is the command's standard output.
  ReadOptions read;
};

// Launches one command again and again into one folder, and never overwrites a file there.
// A result that is cut short goes among the logs, where no comparison takes it for a launch.
class Recorder {
 public:
  Recorder(const LaunchOptions& options, std::vector<std::string> command,
           std::filesystem::path folder);

  // The launches that the folder holds. Sets aside those that an earlier `ab` left cut short, as it
  // does when it is killed.
  std::vector<Launch> Earlier(Warnings& warnings) const;

  // Throws InputError if the command leaves no usable result. On SIGTERM, SIGINT or SIGHUP, it
  // waits for the command to end, and then ends this program by that signal.
  Launch Next(Warnings& warnings);

  bool succeeded() const { return succeeded_; }

  // The file with what the latest launch printed.
  const std::string& last_log() const { return last_log_; }

 private:
  std::filesystem::path LogOf(const std::filesystem::path& result) const;

  // Moves launch_003.json to launch_logs/launch_003.WHY.json, and returns that path.
  std::string SetAside(const std::filesystem::path& result, std::string_view why) const;

  const LaunchOptions& options_;
  std::vector<std::string> command_;
  std::filesystem::path folder_;
  int number_ = 0;
  bool succeeded_ = true;
  std::string last_log_;
};

// "PREFIX-20260301-040506", for the present time.
std::string DatedFolder(std::string_view prefix);

// The results that a Recorder set aside in `folder` because the command crashed.
std::vector<std::string> CrashesIn(const std::string& folder);

}  // namespace rankbench::compare
