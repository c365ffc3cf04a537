#include "rankbench/tools/compare/commands/ab/ab.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/duration.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/cli/launching_command.h"
#include "rankbench/tools/compare/commands/compare/compare.h"
#include "rankbench/tools/compare/gate/forecast.h"
#include "rankbench/tools/compare/gate/launch_checks.h"
#include "rankbench/tools/compare/launch/pairing.h"
#include "rankbench/tools/compare/launch/recorder.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultBudgetSeconds = 300;

constexpr const char* kAbHelp = R"(Commands follow the options, each after a --:
  rankbench-compare ab [OPTION...] -- COMMAND...                   record launches
  rankbench-compare ab [OPTION...] -- BASELINE... -- CONTENDER...  launch both and judge

No shell is involved; set variables with env, as in `-- env NCCL_ALGO=Tree bench`.
Each launch gets --benchmark_out=FILE --benchmark_out_format=json as its last arguments,
unless an argument holds {out}, which stands for FILE, or --capture is given.

Two commands that both run rankbench are launched in pairs, which take turns slice by slice.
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

// Launches the two commands against each other, into the subfolders of one folder.
class Stage {
 public:
  Stage(const AbOptions& options, const fs::path& folder, Warnings& warnings)
      : baseline_(options.launching, {options.commands[0]}, folder / "baseline", warnings),
        contender_(options.launching, {options.commands[1]}, folder / "contender", warnings),
        warnings_(warnings) {}

  // Until each side has `launches`, or too many have crashed.
  Comparison Run(std::size_t launches, const GateOptions& gate, Pairing& pairing,
                 std::mt19937& random) {
    MarkAsCompared(baseline_.folder(), launches);
    MarkAsCompared(contender_.folder(), launches);
    const auto done = [&] {
      return std::min(baseline_.launches().size(), contender_.launches().size());
    };
    if (done() < launches) {
      pairing.GoOnFrom(baseline_);
      pairing.GoOnFrom(contender_);
    }
    while (done() < launches && !baseline_.exhausted() && !contender_.exhausted()) {
      const std::size_t before = done();
      if (pairing.possible()) {
        pairing.LaunchPair(baseline_, contender_, random);
      } else {
        // The side that is behind, or either.
        const auto lead = std::ssize(baseline_.launches()) - std::ssize(contender_.launches());
        ((lead == 0 ? random() % 2 == 0 : lead < 0) ? baseline_ : contender_).LaunchAlone();
      }
      baseline_.RequireWorkingCommand();
      contender_.RequireWorkingCommand();
      // Sides that cannot be compared are refused before the other launches are spent.
      if (Warnings unsaid; before == 0 && done() > 0) Compare(ToSides(), gate, unsaid);
    }
    return Compare(ToSides(), gate, warnings_);
  }

  void NoteThatCommandsWork() {
    baseline_.NoteThatCommandWorks();
    contender_.NoteThatCommandWorks();
  }

 private:
  Sides ToSides() const {
    return {.baseline_label = baseline_.folder(),
            .contender_label = contender_.folder(),
            .baseline = baseline_.launches(),
            .contender = contender_.launches(),
            .baseline_crashes = CrashesIn(baseline_.folder()),
            .contender_crashes = CrashesIn(contender_.folder())};
  }

  Recorder baseline_;
  Recorder contender_;
  Warnings& warnings_;
};

// Launches one command into a folder that is to be one side of a later comparison.
class SideRecording {
 public:
  SideRecording(const AbOptions& options, Warnings& warnings)
      : options_(options),
        folder_(options.launching.folder),
        recorder_(options.launching, {options.commands[0]}, folder_, warnings),
        uncounted_(options.launching.resume ? 0 : launches_.size()) {
    if (uncounted_ == 0) return;
    const std::string driver = DriverOf(MergeContexts(PointersTo(launches_)));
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

  // A crash that came before --resume counts too.
  bool succeeded() const {
    const bool crashed_before = options_.launching.resume && !CrashesIn(folder_).empty();
    return recorder_.succeeded() && !crashed_before;
  }

 private:
  std::size_t Counted() const { return launches_.size() - uncounted_; }

  void LaunchOnce() {
    const Stopwatch launch;
    recorder_.LaunchAlone([&](double running, double silent) { return Hangs(running, silent); });
    recorder_.RequireWorkingCommand();
    durations_.push_back(launch.Seconds());
    const std::optional<Mix> mix = warned_of_mix_ ? std::nullopt : FindMix(PointersTo(launches_));
    if (!mix) return;
    Say(Format("warning: {} now mixes {}", folder_, mix->description));
    warned_of_mix_ = true;
  }

  // A launch may run over the budget if it is only a little slower than the others. The first has
  // none to go by, and may have to build the program. So it is stopped only under a budget that the
  // user gave, and sooner if it has fallen silent.
  bool Hangs(double running, double silent) const {
    constexpr double kLeastSeconds = 5;
    if (options_.launches || start_.Seconds() <= Budget()) return false;
    if (!durations_.empty()) {
      return running > std::max(3 * std::ranges::max(durations_), kLeastSeconds);
    }
    const double limit = std::max(Budget(), kLeastSeconds);
    return options_.budget_seconds && (silent > limit || running > 10 * limit);
  }

  double Budget() const { return options_.budget_seconds.value_or(kDefaultBudgetSeconds); }

  // As long as the longest so far. The first counts only while it is alone: it may have built the
  // program, or filled caches.
  double NextDuration() const {
    return *std::max_element(durations_.begin() + (durations_.size() > 1 ? 1 : 0),
                             durations_.end());
  }

  std::optional<std::string> ReasonToStop(bool resolves) const {
    if (recorder_.hung()) {
      return Format("another hung, and was stopped after the time budget of {:g} s", Budget());
    }
    const std::string threshold =
        "the threshold of " + FormatShare(options_.gate.defaults.threshold);
    if (resolves && Counted() >= kDefaultLaunches) return "enough to resolve " + threshold;
    if (recorder_.exhausted()) return Format("{} others broke", kMostCrashes);
    if (Counted() >= kMostLaunches) return "even so many do not resolve " + threshold;
    // A baseline cannot be recorded again after an upgrade, so only the user may cut it short.
    if (!options_.budget_seconds && Counted() < kDefaultLaunches) return std::nullopt;
    const double budget = Budget();
    if (durations_.empty() || start_.Seconds() + NextDuration() <= budget) return std::nullopt;
    return Format("the time budget of {:g} s is spent before {} is resolved. --resume adds more",
                  budget, threshold);
  }

  const AbOptions& options_;
  Stopwatch start_;
  std::string folder_;
  Recorder recorder_;
  const std::vector<Launch>& launches_ = recorder_.launches();  // All that the folder holds.
  std::size_t uncounted_;  // Those of an earlier use that is not resumed.
  std::vector<double> durations_;
  bool warned_of_mix_ = false;
};

double ParseBudget(std::string_view text) {
  const double seconds = ParseDuration(text).value_or(0);
  if (seconds > 0) return seconds;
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
  for (const Crash& crash : CrashesIn(options.launching.folder)) {
    warnings.push_back(crash.Describe());
  }
  return recording.succeeded();
}

// Launches the two commands in turns, and then again if there are suspects.
Comparison RunAb(const AbOptions& options, Warnings& warnings) {
  const fs::path folder = options.launching.folder;
  for (const char* part : {"baseline", "contender", kConfirmFolder}) {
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
  Pairing pairing(options.launching);
  Stage first(options, folder, warnings);
  Comparison comparison = first.Run(launches, gate, pairing, random);
  if (!pairing.why_not().empty()) comparison.notes.push_back(pairing.why_not());

  const std::optional<GateOptions> confirming = OptionsToConfirm(comparison, gate);
  const int confirmations = options.confirmations.value_or(launches);
  if (!confirming || confirmations == 0) return comparison;

  Say(Format("confirming {} on fresh launches", Count(confirming->suspects->size(), "suspect")));
  Stage second(options, folder / kConfirmFolder, warnings);
  second.NoteThatCommandsWork();
  Confirm(comparison, second.Run(confirmations, *confirming, pairing, random));
  return comparison;
}

class AbCommand : public LaunchingCommand<GateCommand> {
 public:
  AbCommand()
      : LaunchingCommand("ab", "Launch two commands in turns and compare them, or record one",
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
