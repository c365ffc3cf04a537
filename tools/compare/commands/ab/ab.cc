#include "rankbench/tools/compare/commands/ab/ab.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/cli/launching_command.h"
#include "rankbench/tools/compare/commands/compare/compare.h"
#include "rankbench/tools/compare/gate/forecast.h"
#include "rankbench/tools/compare/gate/launch_checks.h"
#include "rankbench/tools/compare/launch/recorder.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

// A command that keeps crashing is not launched for the whole budget.
constexpr int kMostBrokenLaunches = 3;
constexpr double kDefaultBudgetSeconds = 300;

constexpr const char* kAbHelp = R"(Commands follow the options, each after a --:
  rankbench-compare ab [OPTION...] -- COMMAND...                   record launches
  rankbench-compare ab [OPTION...] -- BASELINE... -- CONTENDER...  launch both and judge

No shell is involved; set variables with env, as in `-- env NCCL_ALGO=Tree bench`.
Each launch gets --benchmark_out=FILE --benchmark_out_format=json as its last arguments,
unless an argument holds {out}, which stands for FILE, or --capture is given.

One command is recorded until two such recordings could resolve the threshold, or until
--budget is spent. After an interruption, the same command line with --resume goes on.)";

struct AbOptions {
  LaunchOptions launching;
  GateOptions gate;
  std::vector<std::vector<std::string>> commands;  // One or two.
  std::optional<int> launches;  // Otherwise five pairs, or for one command as many as it takes.
  std::optional<double> budget_seconds;
  std::optional<int> confirmations;  // Launches a side; as many as `launches` unless given.
};

Comparison RunStage(const AbOptions& options, GateOptions gate, const fs::path& folder,
                    std::size_t launches, std::mt19937& random, Warnings& warnings) {
  Sides sides{.baseline_label = folder / "baseline", .contender_label = folder / "contender"};
  Recorder baseline(options.launching, options.commands[0], sides.baseline_label);
  Recorder contender(options.launching, options.commands[1], sides.contender_label);
  if (options.launching.resume) {
    sides.baseline = baseline.Earlier(warnings);
    sides.contender = contender.Earlier(warnings);
    sides.baseline_crashes = CrashesIn(sides.baseline_label);
    sides.contender_crashes = CrashesIn(sides.contender_label);
  }
  for (std::size_t pair = 0; pair < launches; ++pair) {
    const auto launch = [&](Recorder& recorder, std::vector<Launch>& side) {
      if (side.size() <= pair) side.push_back(recorder.Next(warnings));
    };
    const bool baseline_first = random() % 2 == 0;
    if (baseline_first) launch(baseline, sides.baseline);
    launch(contender, sides.contender);
    launch(baseline, sides.baseline);
    // Sides that cannot be compared are refused before the other launches are spent.
    if (Warnings unsaid; pair == 0) Compare(sides, gate, unsaid);
  }
  return Compare(std::move(sides), std::move(gate), warnings);
}

// Launches one command into a folder that is to be one side of a later comparison.
class SideRecording {
 public:
  SideRecording(const AbOptions& options, Warnings& warnings)
      : options_(options),
        warnings_(warnings),
        folder_(options.launching.folder),
        recorder_(options.launching, options.commands[0], folder_),
        launches_(recorder_.Earlier(warnings)),
        uncounted_(options.launching.resume ? 0 : launches_.size()) {
    if (uncounted_ == 0) return;
    const std::string driver = ValueOf(MergeContexts(PointersTo(launches_)), "driver_version");
    Say(
        Format("warning: {} already holds {}{}, and the new ones will join them as one side. After "
               "an upgrade, give --out a new folder",
               folder_, Count(uncounted_, "launch"), driver.empty() ? "" : " on driver " + driver));
  }

  void RunCount(std::size_t count) {
    for (std::size_t done = Counted(); done < count; ++done) LaunchOnce();
    Say(Format("recorded {} in {}", Count(Counted(), "launch"), folder_));
  }

  void RunUntilResolved() {
    std::optional<Forecast> forecast;
    std::optional<std::string> reason;
    while (true) {
      if (Counted() > 1) forecast = ForecastComparison(launches_, options_.gate);
      reason = ReasonToStop(forecast && forecast->Resolves());
      if (reason) break;
      LaunchOnce();
    }
    Say(Format("recorded {} in {}: {}", Count(Counted(), "launch"), folder_, *reason));
    if (forecast) Say(forecast->Describe());
  }

  bool succeeded() const { return recorder_.succeeded(); }

 private:
  using Clock = std::chrono::steady_clock;

  static double SecondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  std::size_t Counted() const { return launches_.size() - uncounted_; }

  void LaunchOnce() {
    const Clock::time_point start = Clock::now();
    Launch launch = recorder_.Next(warnings_);
    durations_.push_back(SecondsSince(start));
    if (!launch.incomplete.empty()) {
      ++broken_;
      return;
    }
    launches_.push_back(std::move(launch));
    const std::optional<Mix> mix = warned_of_mix_ ? std::nullopt : FindMix(PointersTo(launches_));
    if (!mix) return;
    Say(Format("warning: {} now mixes {}", folder_, mix->description));
    warned_of_mix_ = true;
  }

  // As long as the longest so far. The first counts only while it is alone: it may have built the
  // program, or filled caches.
  double NextDuration() const {
    return *std::max_element(durations_.begin() + (durations_.size() > 1 ? 1 : 0),
                             durations_.end());
  }

  std::optional<std::string> ReasonToStop(bool resolves) const {
    const std::string threshold =
        "the threshold of " + FormatShare(options_.gate.defaults.threshold);
    if (resolves && Counted() >= kDefaultLaunches) return "enough to resolve " + threshold;
    if (broken_ >= kMostBrokenLaunches) {
      return Format("{} others broke", kMostBrokenLaunches);
    }
    if (Counted() >= kMostLaunches) return "even so many do not resolve " + threshold;
    // A baseline cannot be recorded again after an upgrade, so only the user may cut it short.
    if (!options_.budget_seconds && Counted() < kDefaultLaunches) return std::nullopt;
    const double budget = options_.budget_seconds.value_or(kDefaultBudgetSeconds);
    if (durations_.empty() || SecondsSince(start_) + NextDuration() <= budget) return std::nullopt;
    return Format("the time budget of {:g} s is spent before {} is resolved. --resume adds more",
                  budget, threshold);
  }

  const AbOptions& options_;
  Warnings& warnings_;
  Clock::time_point start_ = Clock::now();
  std::string folder_;
  Recorder recorder_;
  std::vector<Launch> launches_;  // All that the folder holds.
  std::size_t uncounted_;         // Those of an earlier use that is not resumed.
  std::vector<double> durations_;
  int broken_ = 0;
  bool warned_of_mix_ = false;
};

// "90s", "5m" or "1.5h" in seconds.
double ParseBudget(std::string_view text) {
  for (const auto& [unit, seconds] :
       {std::pair('s', 1), std::pair('m', 60), std::pair('h', 3600)}) {
    if (!text.ends_with(unit)) continue;
    const double number = ParseNumber<double>(text.substr(0, text.size() - 1)).value_or(0);
    if (number > 0 && std::isfinite(number)) return number * seconds;
  }
  throw InputError(Format("--budget takes a time such as 90s, 5m or 1h, not '{}'", Excerpt(text)));
}

// Launches the one command into its folder, after any launches that are there: a given number of
// times, or until the threshold can be resolved or the time budget is spent. Returns whether all of
// them succeeded.
bool RecordLaunches(const AbOptions& options, Warnings& warnings) {
  SideRecording recording(options, warnings);
  if (options.launches) {
    recording.RunCount(*options.launches);
  } else {
    recording.RunUntilResolved();
  }
  return recording.succeeded();
}

// Launches the two commands in pairs, each in random order, and then again if there are suspects.
Comparison RunAb(const AbOptions& options, Warnings& warnings) {
  const fs::path folder = options.launching.folder;
  for (const char* part : {"baseline", "contender", "confirm"}) {
    if (!options.launching.resume && fs::exists(folder / part)) {
      throw InputError(
          Format("{} holds an earlier comparison. Give --out a new folder, or go on with --resume",
                 folder.string()));
    }
  }
  const int launches = options.launches.value_or(kDefaultLaunches);
  std::mt19937 random(options.launching.seed ? *options.launching.seed : std::random_device()());
  GateOptions gate = options.gate;
  gate.design = Design{.separation = 0};
  Comparison comparison = RunStage(options, gate, folder, launches, random, warnings);

  gate.design = kConfirmation;
  gate.suspects.emplace();
  for (const Outcome& outcome : comparison.outcomes) {
    if (outcome.suspect) gate.suspects->insert(outcome.name);
  }
  const int confirmations = options.confirmations.value_or(launches);
  if (gate.suspects->empty() || confirmations == 0) return comparison;
  Say(Format("confirming {} on fresh launches", Count(gate.suspects->size(), "suspect")));
  Confirm(comparison, RunStage(options, gate, folder / "confirm", confirmations, random, warnings));
  return comparison;
}

class AbCommand : public LaunchingCommand<GateCommand> {
 public:
  AbCommand()
      : LaunchingCommand("ab", "Launch two commands alternately and compare them, or record one",
                         kAbHelp) {
    AddLaunching();
    AddNumber("--launches", ab_.launches, 1, 10'000,
              "Launches of each command (5 of two; of one, until the threshold is resolved)");
    AddText("--budget", "TIME", budget_,
            "The time that recording one command may take, such as 90s or 1h (5m)");
    AddNumber("--confirm", ab_.confirmations, 0, 10'000,
              "Fresh launches of each that decide the suspects (as --launches); 0 for none");
    AddText("--separator", "WORD", separator_,
            "Parts the two commands, if they hold a -- themselves");
  }

 private:
  int Run(Warnings& warnings) override {
    ab_.launching = SettleLaunching();
    ab_.gate = gate();
    SplitCommands();
    if (!budget_.empty()) {
      if (ab_.launches || ab_.commands.size() > 1) {
        throw InputError("--budget is for recording one command without --launches");
      }
      ab_.budget_seconds = ParseBudget(budget_);
    }
    if (ab_.commands.size() > 1) return Report(RunAb(ab_, warnings));
    return RecordLaunches(ab_, warnings) ? kExitOk : kExitFailed;
  }

  void SplitCommands() {
    auto& commands = ab_.commands = {{}};
    for (const std::string& word : words()) {
      if (word == separator_) {
        commands.emplace_back();
      } else {
        commands.back().push_back(word);
      }
    }
    if (commands.size() > 2) {
      throw InputError(
          "ab takes one or two commands. If they hold a -- themselves, part them with "
          "--separator=WORD");
    }
    if (commands.front().empty() || commands.back().empty()) {
      throw InputError("ab takes one or two commands, each after a --; see `ab --help`");
    }
    if (commands.size() == 1 && has_output_files()) {
      throw InputError("one command is only recorded, so there is no report for --output");
    }
  }

  AbOptions ab_;
  std::string budget_;
  std::string separator_ = "--";
};

}  // namespace

std::unique_ptr<Command> MakeAbCommand() { return std::make_unique<AbCommand>(); }

}  // namespace rankbench::compare
