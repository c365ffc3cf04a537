#include "rankbench/tools/compare/launch/recording.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <system_error>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCrashed = ".crashed";
constexpr std::string_view kEndingSuffix = ".ending.txt";
constexpr std::string_view kCommandFile = "command.txt";
constexpr std::string_view kComparedMark = "compared";
constexpr auto kEndingKinds = std::to_array<std::string_view>({"exit", "signal", "stopped"});

// For launch_003.json, launch_logs/launch_003SUFFIX.
fs::path AmongLogs(const fs::path& result, std::string_view suffix) {
  return (result.parent_path() / kLogFolder / result.stem()) += suffix;
}

// Release 0.2.0 did not keep it.
std::optional<Ending> ReadEnding(const fs::path& path) {
  std::string word;
  int number = 0;
  std::ifstream(path) >> word >> number;
  const auto* kind = std::ranges::find(kEndingKinds, word);
  if (kind == kEndingKinds.end()) return std::nullopt;
  return Ending{static_cast<Ending::Kind>(kind - kEndingKinds.begin()), number};
}

void AddCrashes(const fs::path& folder, bool in_comparison, std::vector<Crash>& crashes) {
  for (const fs::path path : FilesIn(folder / kLogFolder)) {
    if (path.stem().extension() != kCrashed) continue;
    const fs::path stem = path.parent_path() / path.stem().stem();
    const std::optional<Ending> ending = ReadEnding(fs::path(stem) += kEndingSuffix);
    crashes.push_back({.path = path,
                       .log = fs::path(stem) += ".log",
                       .ending = ending ? ending->Describe() : "",
                       .is_violent = ending && ending->IsViolent(),
                       .in_comparison = in_comparison});
  }
}

bool IsRecording(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(CommandFileOf(folder), ignored);
}

bool HoldsResult(const fs::path& folder) {
  return std::ranges::any_of(FilesIn(folder), [](const std::string& path) {
    return ContentsOf(path) != Contents::kOther;
  });
}

// The subfolders that hold launches, in natural order. Some are kept only so that loading them
// fails and says why: those that cannot be read, and those whose launches lie deeper.
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
std::vector<std::string> FoldersOfLaunches(const fs::path& side, int depth = 3) {
  std::vector<std::string> folders;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(side, ignored)) {
    const fs::path& folder = entry.path();
    const std::string name = folder.filename();
    if (!entry.is_directory(ignored) || name == kLogFolder || name.starts_with('.')) continue;
    if (access(folder.c_str(), R_OK | X_OK) != 0 || IsRecording(folder) || HoldsResult(folder) ||
        std::ranges::any_of(FilesIn(folder),
                            [](const std::string& path) { return path.ends_with(".json"); }) ||
        (depth > 1 && name != kConfirmFolder && !FoldersOfLaunches(folder, depth - 1).empty())) {
      folders.push_back(folder);
    }
  }
  std::ranges::sort(folders, NaturalLess);
  return folders;
}

// Those of a side that has no launches of its own.
std::vector<std::string> HostFoldersOf(const fs::path& side) {
  std::vector<std::string> folders = FoldersOfLaunches(side);
  if (!folders.empty() && (IsRecording(side) || HoldsResult(side))) folders.clear();
  return folders;
}

// Subfolders beside a side's own launches are left out, since they may hold earlier ones. But one
// that is named after another host holds a part of the side, which must not go unjudged.
void RefuseHostsBeside(const std::string& side, const std::vector<Launch>& own,
                       const ReadOptions& options) {
  for (const std::string& folder : FoldersOfLaunches(side)) {
    const std::string name = fs::path(folder).filename();
    const auto is_its_host = [&](const Launch& launch) {
      return (HostOf(launch) + '.').starts_with(name + '.');
    };
    if (std::ranges::any_of(own, is_its_host)) continue;
    for (const std::string& path : FilesIn(folder)) {
      Warnings unsaid;
      const std::optional<Launch> launch = LoadWhole(path, options, unsaid);
      if (!launch) continue;
      if (!is_its_host(*launch)) break;
      throw InputError(
          Format("{} has both launches of its own and a folder for a host, {}. Move its launches "
                 "into their host's folder",
                 side, folder));
    }
  }
}

std::vector<Launch> LoadRecording(const std::string& path, const ReadOptions& options,
                                  Warnings& warnings) {
  if (FilesIn(path).empty() && IsRecording(path)) return {};
  return LoadLaunches(path, options, warnings);
}

}  // namespace

std::vector<std::string> FilesIn(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_regular_file(ignored)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths, NaturalLess);
  return paths;
}

fs::path LogOf(const fs::path& result) { return AmongLogs(result, ".log"); }

std::string SetAside(const fs::path& result, std::string_view why) {
  const fs::path aside = AmongLogs(result, why) += result.extension();
  fs::rename(result, aside);
  return aside;
}

std::optional<Launch> LoadWhole(const std::string& path, const ReadOptions& options,
                                Warnings& warnings) {
  try {
    Launch launch = std::move(LoadLaunches(path, options, warnings).front());
    return launch.incomplete.empty() ? std::optional(std::move(launch)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string KeepCrash(const fs::path& result, const Ending& ending) {
  if (!fs::exists(result)) WriteFile(result, "");
  std::string aside = SetAside(result, kCrashed);
  WriteFile(
      AmongLogs(result, kEndingSuffix),
      Format("{} {}\n", kEndingKinds.at(static_cast<std::size_t>(ending.kind)), ending.number));
  return aside;
}

fs::path CommandFileOf(const fs::path& folder) { return folder / kLogFolder / kCommandFile; }

void MarkAsCompared(const fs::path& folder, std::size_t launches) {
  WriteFile(folder / kLogFolder / kComparedMark, Format("{}\n", launches));
}

std::optional<std::size_t> PlannedLaunches(const fs::path& baseline, const fs::path& contender) {
  std::size_t launches = 0;
  for (const fs::path& side : {baseline, contender}) {
    if (!(std::ifstream(side / kLogFolder / kComparedMark) >> launches)) return std::nullopt;
  }
  if (fs::equivalent(baseline, contender) || !fs::equivalent(baseline / "..", contender / "..")) {
    return std::nullopt;
  }
  return launches;
}

fs::path ConfirmationOf(const fs::path& folder) {
  const fs::path side = fs::canonical(folder);
  return fs::proximate(side.parent_path() / kConfirmFolder / side.filename());
}

std::vector<Launch> LoadSide(const std::string& path, const ReadOptions& options,
                             Warnings& warnings) {
  const std::vector<std::string> folders = HostFoldersOf(path);
  std::vector<Launch> launches;
  if (folders.empty()) {
    launches = LoadRecording(path, options, warnings);
    RefuseHostsBeside(path, launches, options);
  }
  // Two folders of one host are two recordings, such as the sides of an earlier comparison.
  std::map<std::string, std::string> folder_by_host;
  for (const std::string& folder : folders) {
    for (Launch& launch : LoadRecording(folder, options, warnings)) {
      const auto& [host, first] = *folder_by_host.try_emplace(HostOf(launch), folder).first;
      if (first != folder) {
        throw InputError(
            Format("{}: a side may have one folder for each host, but {} and {} both hold launches "
                   "of {}. Name one of them as the side",
                   path, first, folder, host.empty() ? "an unnamed host" : Excerpt(host)));
      }
      launches.push_back(std::move(launch));
    }
  }
  return launches;
}

std::vector<Crash> CrashesIn(const fs::path& folder) {
  std::vector<Crash> crashes;
  if (folder.empty()) return crashes;
  std::error_code ignored;
  const bool is_compared = fs::exists(folder / kLogFolder / kComparedMark, ignored);
  AddCrashes(folder, is_compared, crashes);
  if (is_compared) AddCrashes(ConfirmationOf(folder), is_compared, crashes);
  for (const std::string& host : HostFoldersOf(folder)) {
    const std::size_t before = crashes.size();
    AddCrashes(host, /*in_comparison=*/false, crashes);
    if (crashes.size() == before && FilesIn(host).empty()) {
      crashes.push_back({.path = host, .ending = "no result"});
    }
  }
  return crashes;
}

}  // namespace rankbench::compare
