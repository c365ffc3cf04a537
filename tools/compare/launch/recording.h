// The folder that a Recorder writes, and how a comparison reads it back. Only whole results of
// launches that ended well stay in the folder. The others go among the logs, where no comparison
// takes them for a launch:
//
//   launch_001.json
//   launch_logs/command.txt                  what was launched, for --resume
//   launch_logs/launch_001.log               what it printed
//   launch_logs/launch_002.crashed.json      what a crash left of its result, which may be nothing
//   launch_logs/launch_002.ending.txt        its signal or exit status
//   launch_logs/launch_003.interrupted.json
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/launch/process.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// In natural order, and none if there is no such folder.
std::vector<std::string> FilesIn(const std::filesystem::path& folder);

std::filesystem::path CommandFileOf(const std::filesystem::path& folder);
std::filesystem::path LogOf(const std::filesystem::path& result);

// Moves launch_003.json to launch_logs/launch_003.WHY.json, and returns that path.
std::string SetAside(const std::filesystem::path& result, std::string_view why);

// Returns the crash's file, which is empty if the launch wrote none.
std::string KeepCrash(const std::filesystem::path& result, const Ending& ending);

// Empty for a file that is unusable or cut short.
std::optional<Launch> LoadWhole(const std::string& path, const ReadOptions& options,
                                Warnings& warnings);

// The subfolder of --out with the launches that confirm suspects.
inline constexpr const char* kConfirmFolder = "confirm";

// Makes the folder of a Recorder one of two sides that are launched against each other, each
// `launches` times.
void MarkAsCompared(const std::filesystem::path& folder, std::size_t launches);

// That number, if `baseline` and `contender` are the two sides of one comparison.
std::optional<std::size_t> PlannedLaunches(const std::filesystem::path& baseline,
                                           const std::filesystem::path& contender);

// Where the launches go that confirm the suspects of such a side.
std::filesystem::path ConfirmationOf(const std::filesystem::path& folder);

// As LoadLaunches, but none for the folder of a Recorder in which no launch has ended well. A
// folder without results of its own may have a folder for each host.
std::vector<Launch> LoadSide(const std::string& path, const ReadOptions& options,
                             Warnings& warnings);

// The crashes that a Recorder kept in `folder`, or in the folders of its hosts. For one of two
// compared sides, those of its confirmation too.
std::vector<Crash> CrashesIn(const std::filesystem::path& folder);

}  // namespace rankbench::compare
