#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/launch/process.h"
#include "rankbench/tools/compare/launch/recording.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

struct LaunchOptions {
  std::string folder;
  bool resume = false;
  std::optional<unsigned> seed;
  bool capture = false;  // The result is the command's standard output.
  bool pairs = true;     // Two commands are to run in pairs where they can.
  ReadOptions read;
};

// A command that keeps crashing is not launched on and on.
inline constexpr int kMostCrashes = 3;

// Launches one command again and again into one folder (recording.h), and never overwrites a result
// there.
class Recorder {
 public:
  // Reads the launches that the folder holds, and sets aside those that a killed `ab` left cut
  // short. Throws InputError if it is to resume the launches of another command.
  Recorder(const LaunchOptions& options, Invocation command, std::filesystem::path folder,
           Warnings& warnings);

  // Launches once and waits. `hangs` gets the seconds for which the launch has run, and has written
  // nothing, and may have it stopped. On SIGTERM, SIGINT or SIGHUP, it waits for the command to
  // end, and then ends this program by that signal.
  void LaunchAlone(const std::function<bool(double running, double silent)>& hangs = {});

  // Throws InputError if the command has never worked here, and has just ended by itself without a
  // result. It is then more likely mistyped than broken.
  void RequireWorkingCommand() const;
  void NoteThatCommandWorks() { works_ = true; }  // As another folder has shown.

  const std::filesystem::path& folder() const { return folder_; }
  const std::vector<Launch>& launches() const { return launches_; }
  // It has crashed three times or has hung, and is not worth another launch.
  bool exhausted() const { return hung_ || new_crashes_ >= kMostCrashes; }
  bool hung() const { return hung_; }
  bool succeeded() const { return succeeded_; }  // Every new launch had exit status 0.

  // The steps of a launch, for whoever runs two at a time. After Reserve, one of the last three.
  void Reserve();  // Chooses result().
  const std::filesystem::path& result() const { return result_; }
  std::unique_ptr<Process> Start(
      const std::map<std::string, std::string>& more_variables = {}) const;
  bool WentWell(const Ending& ending) const { return LoadIfWell(ending).has_value(); }
  void Finish(const Ending& ending);  // As a launch, or as a crash.
  void SetAsideAsInterrupted() const;
  void Discard();

 private:
  void RecordCommand(bool is_used) const;
  std::optional<Launch> LoadIfWell(const Ending& ending, Warnings* warnings = nullptr) const;

  const LaunchOptions& options_;
  Invocation command_;
  std::filesystem::path folder_;
  Warnings& warnings_;
  std::vector<Launch> launches_;
  int number_ = 0;
  std::filesystem::path result_;  // Of the latest launch.
  int new_crashes_ = 0;
  bool works_ = false;
  bool hung_ = false;
  bool succeeded_ = true;
  std::string why_unusable_;
};

// Says how to go on after a signal. The SignalRelay then ends the program.
void SayInterrupted();

// "PREFIX-20260301-040506", for the present time.
std::string DatedFolder(std::string_view prefix);

}  // namespace rankbench::compare
