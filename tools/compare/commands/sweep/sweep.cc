#include "rankbench/tools/compare/commands/sweep/sweep.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/variables.h"
#include "rankbench/tools/compare/cli/launching_command.h"
#include "rankbench/tools/compare/commands/sweep/report.h"
#include "rankbench/tools/compare/launch/pairing.h"
#include "rankbench/tools/compare/launch/recorder.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/text_file.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

// The first launches only choose what to look at again, and there are many combinations.
constexpr int kScreeningLaunches = 3;

constexpr const char* kSweepHelp = R"(The command follows the options, after a --:
  rankbench-compare sweep --env=NCCL_ALGO=Ring,Tree --env=NCCL_PROTO=LL,Simple -- COMMAND...

It is launched as by `ab`, under every combination of the values and with none of the
variables set. An empty value leaves its variable unset, and \, is a comma within a value.)";

struct SweepOptions {
  LaunchOptions launching;
  GateOptions gate;
  std::vector<std::string> command;
  Variables variables;
  std::optional<int> launches;
  std::optional<int> confirmations;
};

// A value may be a path, or have blanks.
std::string FolderNameOf(const Settings& settings) {
  std::string name;
  for (const char c : DescribeSettings(settings)) {
    name += c == '/' ? "%2F" : c == '%' ? "%25" : std::string(1, c == ' ' ? ',' : c);
  }
  return name;
}

// Launchers add their own lines after the program's, so the cause is the first, not the last.
std::optional<std::string> FirstComplaintIn(const std::string& log) {
  const Regex complaint("^[^#]*(fail|[Ee]rror|NCCL WARN)");
  const std::string text = fs::exists(log) ? ReadText(log) : "";
  for (const std::string_view line : Split(text, '\n')) {
    if (complaint.FoundIn(Excerpt(line, 1000))) return Excerpt(Trim(line), 400);
  }
  return std::nullopt;
}

Invocation InvocationOf(const SweepOptions& options, const Settings& settings) {
  Invocation invocation{options.command};
  for (const auto& [name, values] : options.variables) invocation.variables[name] = std::nullopt;
  for (const auto& [name, value] : settings) invocation.variables[name] = value;
  return invocation;
}

// The launches of one combination in one stage.
struct Entrant {
  Candidate* candidate;
  Recorder recorder;
  std::size_t vetted = 0;  // How many of its launches have been checked.
};

// Launches the default and some candidates in turns, and gives each candidate its outcomes.
class SweepStage {
 public:
  SweepStage(const SweepOptions& options, const fs::path& folder,
             std::vector<Candidate*> candidates, Tuning& tuning, Warnings& warnings)
      : options_(options), tuning_(tuning), warnings_(warnings) {
    candidates.insert(candidates.begin(), &default_);
    for (Candidate* candidate : candidates) {
      const Settings& settings = candidate->settings;
      entrants_.push_back({candidate,
                           {options.launching, InvocationOf(options, settings),
                            folder / FolderNameOf(settings), warnings}});
      nominations_ += candidate->nominated.size();
    }
  }

  // With `pairing`, each candidate is paired with a launch of the default, where that is possible.
  // Otherwise the first launch of all is the default's, so that a command that cannot run is tried
  // once. Returns false if the default crashed.
  bool Run(std::size_t launches, Pairing* pairing, std::mt19937& random) {
    std::vector<Entrant*> order;
    order.reserve(entrants_.size());
    for (Entrant& entrant : entrants_) {
      order.push_back(&entrant);
      Vet(entrant);
      if (pairing != nullptr && Lacks(entrant, launches - 1)) pairing->GoOnFrom(entrant.recorder);
    }
    for (std::size_t turn = 0; turn < launches; ++turn) {
      std::shuffle(order.begin() + (turn == 0 ? 1 : 0), order.end(), random);
      if (pairing != nullptr) TakeTurnInPairs(order, turn, *pairing, random);
      if (pairing == nullptr || !pairing->possible()) TakeTurn(order, turn);
    }
    for (const Entrant& entrant : std::span(entrants_).subspan(1)) JudgeEntrant(entrant);
    return default_.failure.empty();
  }

  const std::vector<Launch>& defaults() const { return entrants_.front().recorder.launches(); }

 private:
  bool Lacks(const Entrant& entrant, std::size_t turn) const {
    return default_.failure.empty() && entrant.candidate->failure.empty() &&
           entrant.recorder.launches().size() <= turn;
  }

  void TakeTurn(const std::vector<Entrant*>& order, std::size_t turn) {
    for (Entrant* entrant : order) {
      if (!Lacks(*entrant, turn)) continue;
      entrant->recorder.LaunchAlone();
      Vet(*entrant);
    }
  }

  void TakeTurnInPairs(const std::vector<Entrant*>& order, std::size_t turn, Pairing& pairing,
                       std::mt19937& random) {
    Entrant& usual = entrants_.front();
    for (Entrant* entrant : order) {
      while (entrant != &usual && pairing.possible() && Lacks(*entrant, turn)) {
        pairing.LaunchPair(usual.recorder, entrant->recorder, random);
        Vet(usual);
        Vet(*entrant);
      }
    }
  }

  // Leaves a candidate out that has crashed or failed, now or before --resume. Throws InputError if
  // the default fails in any other way than by a signal.
  void Vet(Entrant& entrant) {
    Candidate& candidate = *entrant.candidate;
    const std::vector<Launch>& launches = entrant.recorder.launches();
    if (!candidate.failure.empty()) return;
    const std::size_t first_new = entrant.vetted;
    try {
      if (&candidate == &default_) entrant.recorder.RequireWorkingCommand();
      RequireNoCrash(entrant);
      entrant.recorder.RequireWorkingCommand();
      // A candidate of a pair may be launched before the default has ever been.
      for (; entrant.vetted < launches.size() && !defaults().empty(); ++entrant.vetted) {
        RequireSound(launches[entrant.vetted]);
      }
    } catch (const InputError& error) {
      if (&candidate == &default_ && !candidate.crashed) throw;
      candidate.failure = error.what();
      Say(Format("{} is left out: {}", DescribeSettings(candidate.settings), candidate.failure));
      return;
    }
    for (const Launch& launch : std::span(launches).subspan(first_new)) {
      RequireSettings(launch, candidate.settings);
    }
  }

  // A command that ends by itself has refused the settings, as NCCL may. A signal is a fault.
  void RequireNoCrash(Entrant& entrant) {
    const std::vector<Crash> crashes = CrashesIn(entrant.recorder.folder());
    if (crashes.empty()) return;
    const Crash& crash = crashes.front();
    if (!crash.is_violent) {
      throw InputError(
          Format("{} (see {})", FirstComplaintIn(crash.log).value_or(crash.Describe()), crash.log));
    }
    entrant.candidate->crashed = true;
    tuning_.crashes.emplace_back(entrant.candidate->settings, crash);
    throw InputError(crash.Describe());
  }

  // Settings under which one benchmark gets wrong data or does not run must win none, and a default
  // with wrong data is no measure for the others.
  void RequireSound(const Launch& launch) const {
    Warnings unsaid;
    const Sides sides{.baseline_label = defaults().front().path,
                      .contender_label = launch.path,
                      .baseline = {defaults().front()},
                      .contender = {launch}};
    for (const Outcome& outcome : Compare(sides, options_.gate, unsaid).outcomes) {
      if (outcome.verdict == Verdict::kFailed) {
        throw InputError(Format("{} failed: {}", outcome.name.text(), Excerpt(outcome.note, 400)));
      }
      if (outcome.verdict == Verdict::kMissing) {
        throw InputError(Format("{} is missing", outcome.name.text()));
      }
    }
  }

  // rankbench, which alone has a method, records what each rank saw.
  void RequireSettings(const Launch& launch, const Settings& settings) const {
    if (MethodOf(launch).empty()) return;
    for (const auto& [name, values] : options_.variables) {
      const std::string seen = ValueOf(launch.context, "env." + name);
      const std::string set = settings.contains(name) ? settings.at(name) : "";
      if (!IsRecordedVariable(name) || seen == Trim(set)) continue;
      throw InputError(Format(
          "{} ran with {} as '{}', not '{}'. The command must leave the variable alone, and hand "
          "it on to all hosts, as tools/run and Open MPI's -x {} do",
          launch.path, name, Excerpt(seen), Excerpt(set), name));
    }
  }

  // The chance of any false winner is shared among the candidates by their nominations, and the
  // gate corrects for the number that each has.
  void JudgeEntrant(const Entrant& entrant) {
    Candidate& candidate = *entrant.candidate;
    candidate.outcomes.clear();
    if (!candidate.failure.empty() || !default_.failure.empty()) return;
    GateOptions gate = options_.gate;
    gate.design = kConfirmation;
    if (nominations_ > 0) {
      gate.suspects = candidate.nominated;
      gate.design->alpha *=
          static_cast<double>(candidate.nominated.size()) / static_cast<double>(nominations_);
    }
    const std::vector<Launch>& launches = entrant.recorder.launches();
    Sides sides{.baseline = PartnersOf(launches, defaults()), .contender = launches};
    // Settings may slow the host down, and must get no credit for that as if it were drift.
    for (std::vector<Launch>* side : {&sides.baseline, &sides.contender}) {
      for (Launch& launch : *side) {
        std::erase_if(launch.rows, [&](const Row& row) { return launch.IsReference(row.name); });
        if (launch.rows.empty()) return;
      }
    }
    Comparison comparison = Compare(std::move(sides), gate, warnings_);
    for (Outcome& outcome : comparison.outcomes) {
      if (!outcome.noise_known) continue;
      Outcome& kept = candidate.outcomes[outcome.name.text()];
      kept = std::move(outcome);
    }
  }

  const SweepOptions& options_;
  Tuning& tuning_;
  Warnings& warnings_;
  Candidate default_;
  std::vector<Entrant> entrants_;  // The default's is the first.
  std::size_t nominations_ = 0;
};

// Launches the command in turns under each combination of the variables and under none, and then
// the default and the nominated ones again. Throws InputError if the default fails, or if a setting
// does not reach all of rankbench's ranks.
Tuning RunSweep(const SweepOptions& options, Warnings& warnings) {
  Tuning tuning{.threshold = options.gate.defaults.threshold,
                .launches = options.launches.value_or(kScreeningLaunches)};
  for (Settings& settings : Combinations(options.variables)) {
    tuning.candidates.push_back({std::move(settings)});
  }
  if (tuning.candidates.empty()) throw InputError("--env gives no variable a value");
  const fs::path folder = options.launching.folder;
  if (!options.launching.resume && fs::exists(folder / FolderNameOf({}))) {
    throw InputError(
        Format("{} holds an earlier sweep. Give --out a new folder, or go on with --resume",
               folder.string()));
  }
  std::mt19937 random(options.launching.seed ? *options.launching.seed : std::random_device()());
  std::vector<Candidate*> chosen;
  chosen.reserve(tuning.candidates.size());
  for (Candidate& candidate : tuning.candidates) chosen.push_back(&candidate);

  Say(Format("{} and the default, {} each", Count(chosen.size(), "combination"),
             Count(tuning.launches, "launch")));
  SweepStage screening(options, folder, chosen, tuning, warnings);
  if (!screening.Run(tuning.launches, nullptr, random)) return tuning;
  for (const Track& track : Align(PointersTo(screening.defaults()))) {
    tuning.benchmarks.push_back(track.name);
  }
  tuning.Nominate();

  std::erase_if(chosen, [](const Candidate* candidate) { return candidate->nominated.empty(); });
  if (chosen.empty()) return tuning;
  tuning.confirmations = options.confirmations.value_or(kDefaultLaunches);
  Say(Format("confirming {} on fresh launches", Count(chosen.size(), "combination")));
  Pairing pairing(options.launching);
  if (MethodOf(screening.defaults().front()).empty()) {
    pairing.GiveUp("the command is not rankbench");
  }
  SweepStage(options, folder / kConfirmFolder, chosen, tuning, warnings)
      .Run(tuning.confirmations, &pairing, random);
  tuning.paired = pairing.possible();
  tuning.why_not_paired = pairing.why_not();
  return tuning;
}

class SweepCommand : public LaunchingCommand<Command> {
 public:
  SweepCommand()
      : LaunchingCommand(Usage{
            .name = "sweep",
            .summary = "Launch a command under combinations of variables, and find the fastest",
            .formats = DocumentFormats({OutputFormat::kJson}),
            .threshold = FormatShare(kDefaultThreshold),
            .footer = kSweepHelp}) {
    Add({"--env", "NAME=A,B,...", "A variable and the values to try; may be repeated", &variables_,
         /*required=*/true});
    AddLaunching();
    AddNumber("--launches", sweep_.launches, 2, 10'000, "Launches of each combination (3)");
    AddNumber("--confirm", sweep_.confirmations, 2, 10'000,
              "Fresh launches of the default and of each combination that led (5)");
    AddFlag("--allow-undecided", gate().allow_undecided,
            "Exit with 0, not 3, if the sweep is undecided");
    AddFullNames();
  }

 private:
  int Run(Warnings& warnings) override {
    sweep_.launching = SettleLaunching();
    sweep_.gate = gate();
    sweep_.command = words();
    if (words().empty()) throw InputError("sweep takes a command after a --; see `sweep --help`");
    for (const std::string& text : variables_) AddVariable(text, sweep_.variables);
    const Tuning tuning = RunSweep(sweep_, warnings);
    Write({.document = [&](Medium) { return ReportTuning(tuning, name_style()); },
           .json = [&] { return WriteJson(tuning); }});
    return ExitStatusOf(tuning.Decide(), gate().allow_undecided);
  }

  SweepOptions sweep_;
  std::vector<std::string> variables_;
};

}  // namespace

std::unique_ptr<Command> MakeSweepCommand() { return std::make_unique<SweepCommand>(); }

}  // namespace rankbench::compare
