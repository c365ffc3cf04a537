#include "rankbench/tools/compare/launch/recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"
#include "rankbench/tools/compare/read/text_file.h"
#include "rankbench/tools/compare/write/json.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPlaceholder = "{out}";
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

std::uintmax_t SizeOrZero(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

}  // namespace

Recorder::Recorder(const LaunchOptions& options, Invocation command, fs::path folder,
                   Warnings& warnings)
    : options_(options),
      command_(std::move(command)),
      folder_(std::move(folder)),
      warnings_(warnings) {
  std::error_code error;
  fs::create_directories(folder_ / kLogFolder, error);
  if (error) throw InputError(Format("cannot create {}: {}", folder_.string(), error.message()));
  const std::vector<std::string> paths = FilesIn(folder_);
  RecordCommand(/*is_used=*/!paths.empty() || !CrashesIn(folder_).empty());
  // A captured log may be unusable only for want of --operation, which the earlier `ab` had.
  const bool reads_alike = options_.resume || !options_.capture;
  for (const std::string& path : paths) {
    Warnings unsaid;
    if (std::optional<Launch> launch = LoadWhole(path, options_.read, unsaid)) {
      launches_.push_back(std::move(*launch));
    } else if (reads_alike && fs::exists(LogOf(path))) {
      warnings.push_back(
          Format("{} is cut short, and is set aside as {}", path, SetAside(path, kInterrupted)));
    }
  }
}

void Recorder::RecordCommand(bool is_used) const {
  const fs::path path = CommandFileOf(folder_);
  const std::string command = Json(command_.words).Dump() + '\n';
  if (options_.resume && is_used && !fs::exists(path)) {
    warnings_.push_back(
        Format("{} does not say what was launched into it, so --resume takes it to be this command",
               folder_.string()));
  } else if (options_.resume && is_used && ReadText(path) != command) {
    throw InputError(
        Format("{} holds the launches of another command, {}. --resume goes on only with the same "
               "one; give --out a new folder",
               folder_.string(), Excerpt(Trim(ReadText(path)), 500)));
  }
  WriteFile(path, command);
}

void Recorder::LaunchAlone(const std::function<bool(double, double)>& hangs) {
  Reserve();
  Say("launching " + result_.string());
  const SignalRelay relay;
  const std::unique_ptr<Process> process = Start();
  const Stopwatch running;
  Stopwatch silent;
  std::uintmax_t written = 0;
  WaitUntil([&] {
    if (!hangs) return process->Poll().has_value();
    const std::uintmax_t now = SizeOrZero(result_) + SizeOrZero(LogOf(result_));
    if (std::exchange(written, now) != now) silent = {};
    return process->Poll() || hangs(running.Seconds(), silent.Seconds());
  });
  process->Stop();
  const Ending ending = *process->Poll();
  if (SignalRelay::Signalled()) {
    // A log of nccl-tests that ends early looks whole, so a failure is enough to set it aside.
    if (!ending.Succeeded() || !WentWell(ending)) SetAsideAsInterrupted();
    SayInterrupted();
    return;
  }
  Finish(ending);
}

void Recorder::RequireWorkingCommand() const {
  if (!why_unusable_.empty()) throw InputError(why_unusable_);
}

// Making the log takes the number, also against another `ab` in the same folder.
void Recorder::Reserve() {
  while (true) {
    result_ = folder_ / Format("launch_{:03}{}", ++number_, options_.capture ? ".log" : ".json");
    if (fs::exists(result_)) continue;
    const int log = open(LogOf(result_).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (log >= 0 && close(log) == 0) return;
    if (errno != EEXIST) {
      throw InputError(
          Format("cannot write {}: {}", LogOf(result_).string(), std::strerror(errno)));
    }
  }
}

std::unique_ptr<Process> Recorder::Start(
    const std::map<std::string, std::string>& more_variables) const {
  Invocation command = command_;
  command.variables.insert(more_variables.begin(), more_variables.end());
  if (!options_.capture) command.words = WithOutput(command.words, fs::absolute(result_));
  const fs::path log = LogOf(result_);
  return std::make_unique<Process>(std::move(command), options_.capture ? result_ : log, log);
}

std::optional<Launch> Recorder::LoadIfWell(const Ending& ending, Warnings* warnings) const {
  Warnings own;
  std::optional<Launch> launch = LoadWhole(result_, options_.read, own);
  if (!launch || ending.IsViolent()) return std::nullopt;
  // A benchmark that failed explains the status, and the rules may allow it.
  if (!ending.Succeeded() && std::ranges::count(launch->rows, Status::kFailed, &Row::status) == 0) {
    return std::nullopt;
  }
  if (warnings != nullptr) warnings->insert(warnings->end(), own.begin(), own.end());
  return launch;
}

void Recorder::Finish(const Ending& ending) {
  succeeded_ &= ending.Succeeded();
  if (std::optional<Launch> launch = LoadIfWell(ending, &warnings_)) {
    launches_.push_back(std::move(*launch));
    if (ending.Succeeded()) return;
    warnings_.push_back(
        Format("{}: the command ended with {}", result_.string(), ending.Describe()));
    return;
  }
  succeeded_ = false;
  std::string unreadable;
  try {
    Warnings unsaid;
    LoadLaunches(result_, options_.read, unsaid);
  } catch (const InputError& error) {
    unreadable = error.what();
  }
  const bool never_worked =
      !works_ && launches_.empty() && !unreadable.empty() && !ending.IsViolent();
  // Neither a result that needs --operation nor a flag that is refused is a crash.
  const bool is_crash = !never_worked || (!ending.Succeeded() && ending.number != kExitBadInput);
  std::string aside;
  if (is_crash) {
    ++new_crashes_;
    hung_ |= ending.kind == Ending::Kind::kStopped;
    aside = KeepCrash(result_, ending);
  } else if (fs::exists(result_)) {
    aside = SetAside(result_, kUnusable);
  }
  if (never_worked) {
    why_unusable_ =
        Format("'{}' ended with {} and left no usable result ({}{}). {}", command_.words.front(),
               ending.Describe(), unreadable, aside.empty() ? "" : "; it is set aside as " + aside,
               LastLineOf(LogOf(result_)));
    return;
  }
  const std::string log = LogOf(result_);
  Say(Format("the launch {} with {}, and is set aside as {}. {}",
             ending.Succeeded() ? "left no whole result, but ended" : "ended", ending.Describe(),
             aside, ending.IsViolent() ? "Its output is in " + log : LastLineOf(log)));
}

void Recorder::SetAsideAsInterrupted() const {
  if (!fs::exists(result_)) return;
  Say("the launch was cut short, and is set aside as " + SetAside(result_, kInterrupted));
}

void Recorder::Discard() {
  fs::remove(result_);
  fs::remove(LogOf(result_));
  --number_;
}

void SayInterrupted() {
  Say("interrupted. To go on, run this again with --resume and the same --out");
}

std::string DatedFolder(std::string_view prefix) {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &fields));
  return Format("{}-{}", prefix, date.data());
}

}  // namespace rankbench::compare
