#include "rankbench/tools/compare/launch/recorder.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <optional>
#include <system_error>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/launch/process.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"
#include "rankbench/tools/compare/read/text_file.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPlaceholder = "{out}";
constexpr std::string_view kCrashed = ".crashed";
constexpr std::string_view kUnusable = ".unusable";
constexpr std::string_view kInterrupted = ".interrupted";

std::vector<std::string> WithOutput(std::vector<std::string> command, const std::string& path) {
  bool placed = false;
  for (std::string& argument : command) {
    for (std::size_t at = argument.find(kPlaceholder); at != std::string::npos;
         at = argument.find(kPlaceholder, at + path.size())) {
      argument.replace(at, kPlaceholder.size(), path);
      placed = true;
    }
  }
  if (!placed) {
    command.insert(command.end(), {"--benchmark_out=" + path, "--benchmark_out_format=json"});
  }
  return command;
}

std::string LastLineOf(const std::string& path) {
  const std::string log = ReadText(path);
  const std::string_view text = Trim(log);
  return text.empty() ? "It printed nothing"
                      : Format("Its output, in {}, ends: {}", path,
                               Excerpt(text.substr(text.rfind('\n') + 1), 300));
}

// In natural order, and none if there is no such folder.
std::vector<std::string> FilesIn(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.is_regular_file(ignored)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths, NaturalLess);
  return paths;
}

// Empty for a file that is unusable or cut short.
std::optional<Launch> LoadWhole(const std::string& path, const ReadOptions& options) {
  try {
    Warnings unsaid;
    Launch launch = std::move(LoadLaunches(path, options, unsaid).front());
    return launch.incomplete.empty() ? std::optional(std::move(launch)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Recorder::Recorder(const LaunchOptions& options, std::vector<std::string> command, fs::path folder)
    : options_(options), command_(std::move(command)), folder_(std::move(folder)) {
  std::error_code error;
  fs::create_directories(folder_ / kLogFolder, error);
  if (error) throw InputError(Format("cannot create {}: {}", folder_.string(), error.message()));
}

std::vector<Launch> Recorder::Earlier(Warnings& warnings) const {
  // A captured log may be unusable only for want of --operation, which the earlier `ab` had.
  const bool reads_alike = options_.resume || !options_.capture;
  std::vector<Launch> launches;
  for (const std::string& path : FilesIn(folder_)) {
    if (std::optional<Launch> launch = LoadWhole(path, options_.read)) {
      launches.push_back(std::move(*launch));
    } else if (reads_alike && fs::exists(LogOf(path))) {
      warnings.push_back(
          Format("{} is cut short, and is set aside as {}", path, SetAside(path, kInterrupted)));
    }
  }
  return launches;
}

Launch Recorder::Next(Warnings& warnings) {
  std::string result;
  do {
    result = folder_ / Format("launch_{:03}{}", ++number_, options_.capture ? ".log" : ".json");
  } while (fs::exists(result) || fs::exists(LogOf(result)));
  const std::string& log = last_log_ = LogOf(result);
  Say("launching " + result);
  const SignalRelay relay;
  const auto failure = options_.capture
                           ? RunProcess(command_, result, log)
                           : RunProcess(WithOutput(command_, fs::absolute(result)), log, log);
  if (SignalRelay::Signalled()) {
    // A log of nccl-tests that ends early looks whole, so a failure is enough to set it aside.
    if (fs::exists(result) && (failure || !LoadWhole(result, options_.read))) {
      Say("the launch was cut short, and is set aside as " + SetAside(result, kInterrupted));
    }
    Say("interrupted. To go on, run this again with --resume and the same --out");
    return {};  // The relay ends the program.
  }
  Launch launch;
  try {
    launch = std::move(LoadLaunches(result, options_.read, warnings).front());
  } catch (const InputError& error) {
    const std::string aside =
        fs::exists(result)
            ? "; it is set aside as " + SetAside(result, failure ? kCrashed : kUnusable)
            : "";
    throw InputError(Format("'{}' ended with {} and left no usable result ({}{}). {}",
                            command_.front(), failure.value_or("exit status 0"), error.what(),
                            aside, LastLineOf(log)));
  }
  if (failure) warnings.push_back(Format("{}: the command ended with {}", result, *failure));
  if (!launch.incomplete.empty()) {
    launch.path = SetAside(result, kCrashed);
    warnings.push_back(Format("{} is set aside as {}", result, launch.path));
  }
  // A benchmark that failed explains the status, and the rules may allow it.
  const bool explained = std::ranges::count(launch.rows, Status::kFailed, &Row::status) > 0;
  if (failure && !explained && launch.incomplete.empty()) {
    launch.incomplete = "the command ended with " + *failure;
  }
  succeeded_ &= !failure && launch.incomplete.empty();
  return launch;
}

fs::path Recorder::LogOf(const fs::path& result) const {
  return folder_ / kLogFolder / result.filename().replace_extension(".log");
}

std::string Recorder::SetAside(const fs::path& result, std::string_view why) const {
  const std::string name =
      Format("{}{}{}", result.stem().string(), why, result.extension().string());
  const fs::path aside = folder_ / kLogFolder / name;
  fs::rename(result, aside);
  return aside;
}

std::string DatedFolder(std::string_view prefix) {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &fields));
  return Format("{}-{}", prefix, date.data());
}

std::vector<std::string> CrashesIn(const std::string& folder) {
  if (folder.empty()) return {};
  std::vector<std::string> paths = FilesIn(fs::path(folder) / kLogFolder);
  std::erase_if(
      paths, [](const std::string& path) { return fs::path(path).stem().extension() != kCrashed; });
  return paths;
}

}  // namespace rankbench::compare
