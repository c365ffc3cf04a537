#include "rankbench/tools/compare/cli/ab.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <ctime>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/cli/output.h"
#include "rankbench/tools/compare/cli/process.h"
#include "rankbench/tools/compare/input/load.h"
#include "rankbench/tools/compare/input/text_file.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPlaceholder = "{out}";

fs::path FolderOf(const AbOptions& options) {
  if (!options.folder.empty()) return options.folder;
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 32> name{};
  std::strftime(name.data(), name.size(), "ab-%Y%m%d-%H%M%S", localtime_r(&now, &fields));
  return name.data();
}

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

// Launches one command again and again into one folder, and never overwrites a file there.
class Recorder {
 public:
  Recorder(const Options& options, std::size_t command, fs::path folder)
      : options_(options), command_(options.ab.commands[command]), folder_(std::move(folder)) {
    std::error_code error;
    fs::create_directories(folder_ / kLogFolder, error);
    if (error) throw InputError(Format("cannot create {}: {}", folder_.string(), error.message()));
  }

  Launch Next(Warnings& warnings) {
    std::string result;
    std::string log;
    do {
      const std::string stem = Format("launch_{:03}", ++number_);
      result = folder_ / (stem + (options_.ab.capture ? ".log" : ".json"));
      log = folder_ / kLogFolder / (stem + ".log");
    } while (fs::exists(result) || fs::exists(log));
    Say("launching " + result);
    const auto failure = options_.ab.capture
                             ? RunProcess(command_, result, log)
                             : RunProcess(WithOutput(command_, fs::absolute(result)), log, log);
    try {
      Launch launch = std::move(LoadLaunches(result, options_.read, warnings).front());
      // A benchmark that failed explains the status, and the rules may allow it.
      const bool explained =
          std::ranges::count(launch.results, Status::kFailed, &Result::status) > 0;
      if (failure) warnings.push_back(Format("{}: the command ended with {}", result, *failure));
      if (failure && !explained && launch.incomplete.empty()) {
        launch.incomplete = "the command ended with " + *failure;
      }
      succeeded_ &= !failure && launch.incomplete.empty();
      return launch;
    } catch (const InputError& error) {
      throw InputError(Format("'{}' ended with {} and left no usable result ({}). {}",
                              command_.front(), failure.value_or("exit status 0"), error.what(),
                              LastLineOf(log)));
    }
  }

  bool succeeded() const { return succeeded_; }

 private:
  const Options& options_;
  const std::vector<std::string>& command_;
  fs::path folder_;
  int number_ = 0;
  bool succeeded_ = true;
};

Comparison RunStage(const Options& options, GateOptions gate, const fs::path& folder, int launches,
                    std::mt19937& random, Warnings& warnings) {
  Sides sides{.baseline_label = folder / "baseline", .contender_label = folder / "contender"};
  Recorder baseline(options, 0, sides.baseline_label);
  Recorder contender(options, 1, sides.contender_label);
  for (int pair = 0; pair < launches; ++pair) {
    const bool baseline_first = random() % 2 == 0;
    if (baseline_first) sides.baseline.push_back(baseline.Next(warnings));
    sides.contender.push_back(contender.Next(warnings));
    if (!baseline_first) sides.baseline.push_back(baseline.Next(warnings));
    // Sides that cannot be compared are refused before the other launches are spent.
    if (Warnings unsaid; pair == 0) Compare(sides, gate, unsaid);
  }
  return Compare(std::move(sides), std::move(gate), warnings);
}

}  // namespace

bool RecordLaunches(const Options& options, Warnings& warnings) {
  const fs::path folder = FolderOf(options.ab);
  Recorder recorder(options, 0, folder);
  for (int launch = 0; launch < options.ab.launches; ++launch) recorder.Next(warnings);
  Say(Format("recorded {} in {}", Count(options.ab.launches, "launch"), folder.string()));
  return recorder.succeeded();
}

Comparison RunAb(const Options& options, Warnings& warnings) {
  const fs::path folder = FolderOf(options.ab);
  for (const char* part : {"baseline", "contender", "confirm"}) {
    if (fs::exists(folder / part)) {
      throw InputError(
          Format("{} holds an earlier comparison. Give --out a new folder", folder.string()));
    }
  }
  std::mt19937 random(options.ab.seed ? *options.ab.seed : std::random_device()());
  GateOptions gate = options.gate;
  gate.design = Design{.separation = 0};
  Comparison comparison = RunStage(options, gate, folder, options.ab.launches, random, warnings);

  gate.design = kConfirmation;
  gate.suspects.emplace();
  for (const Outcome& outcome : comparison.outcomes) {
    if (outcome.suspect) gate.suspects->insert(outcome.name);
  }
  const int confirmations = options.ab.confirmations.value_or(options.ab.launches);
  if (gate.suspects->empty() || confirmations == 0) return comparison;
  Say(Format("confirming {} on fresh launches", Count(gate.suspects->size(), "suspect")));
  Confirm(comparison, RunStage(options, gate, folder / "confirm", confirmations, random, warnings));
  return comparison;
}

}  // namespace rankbench::compare
