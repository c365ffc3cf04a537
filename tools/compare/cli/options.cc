#include "rankbench/tools/compare/cli/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/cli/help.h"
#include "rankbench/tools/compare/commands/ab/ab.h"
#include "rankbench/tools/compare/commands/check/health.h"
#include "rankbench/tools/compare/main/arguments.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/rate.h"
#include "rankbench/tools/compare/read/nccl_collective.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

// What the parser fills in before it is checked and turned into Options.
struct Typed {
  std::string format;
  std::vector<std::string> outputs;
  std::string threshold;
  std::string filter;
  std::string order;
  std::string series;
  std::string context;
  std::string budget;
  std::vector<std::string> variables;
  std::string separator = "--";
};

std::vector<std::string> SplitKeys(std::string_view list) {
  std::vector<std::string> keys;
  for (const std::string_view key : Split(list, ',')) {
    if (!key.empty()) keys.emplace_back(Trim(key));
  }
  return keys;
}

// Keeps the lines of a footer, which CLI11 may otherwise break anew in the middle of an example.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, std::move(name), mode) + Formatter::make_footer(app);
  }
  std::string make_footer(const CLI::App* /*app*/) const override { return {}; }
};

class Parser {
 public:
  Parser() : app_(std::string(kDescription), "rankbench-compare") {
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.set_version_flag("--version", "rankbench-compare " RANKBENCH_VERSION);
    app_.require_subcommand(1);
    AddComparisons();
    AddAb();
    AddSweep();
    AddCheck();
    AddExport();
    AddOthers();
    app_.footer(std::string(kExamples));
  }

  std::optional<Options> Parse(std::vector<std::string> arguments) && {
    PutCommandFirst(app_, arguments);
    std::vector<std::string> commands;
    if (const auto dashes = std::ranges::find(arguments, "--");
        (arguments.front() == "ab" || arguments.front() == "sweep") && dashes != arguments.end()) {
      commands.assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    if (!arguments.front().starts_with('-')) {
      RespellOptions(*app_.get_subcommand(arguments.front()), arguments);
    }
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw InputError(Format("{}; see --help", error.what()));
    }
    Interpret();
    if (options_.command == Command::kAb) {
      SplitCommands(commands);
      InterpretAb();
    }
    if (options_.command == Command::kSweep) InterpretSweep(commands);
    return std::move(options_);
  }

 private:
  CLI::App& Add(Command command, const std::string& name, const std::string& description) {
    CLI::App& app = *app_.add_subcommand(name, description);
    app.callback([this, command] { options_.command = command; });
    app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    if (command != Command::kConvert) {
      Text(app, "--format", "FORMAT", typed_.format, "Of standard output: " + FormatsOf(command));
      Text(app, "--filter", "REGEX", typed_.filter,
           "Only the benchmarks that match; with a leading -, the others");
    }
    app.add_option("--output", typed_.outputs,
                   "Write a file too; its format is FORMAT or follows its extension")
        ->type_name("[FORMAT:]FILE")
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (command != Command::kConvert && command != Command::kShow && command != Command::kExport) {
      Text(app, "--threshold", "PERCENT", typed_.threshold,
           command == Command::kCheck
               ? Format("How much longer than the median a host may take ({})",
                        kDefaultHostThreshold)
               : "The smallest change that matters (5%)");
    }
    Text(app, "--operation", "NAME", options_.read.operation,
         "For logs of nccl-tests that do not name it, such as all_reduce");
    Number(app, "--ranks", options_.read.ranks, 1, 1 << 20,
           "For logs of nccl-tests that do not list their devices");
    return app;
  }

  static void Text(CLI::App& app, const std::string& name, const std::string& type,
                   std::string& value, const std::string& description) {
    app.add_option(name, value, description)->type_name(type)->required(!name.starts_with('-'));
  }

  template <typename Target>
  static void Number(CLI::App& app, const std::string& name, Target& target, int least, int most,
                     const std::string& description) {
    const auto store = [&target, name, least, most](const std::string& text) {
      const int number = ParseNumber<int>(text).value_or(least - 1);
      if (number < least || number > most) {
        throw InputError(
            Format("{} takes a whole number from {} to {}, not '{}'", name, least, most, text));
      }
      target = number;
    };
    app.add_option_function<std::string>(name, store, description)->type_name("N");
  }

  void AddFullNames(CLI::App& app) {
    app.add_flag("--full-names", options_.full_names, "Name benchmarks as --filter and rules do");
  }

  CLI::App& AddGate(Command command, const std::string& name, const std::string& description) {
    CLI::App& app = Add(command, name, description);
    GateOptions& gate = options_.gate;
    Text(app, "--rules", "FILE", options_.rules,
         "Thresholds, counters, limits and exceptions, by regular expression");
    app.add_flag("--strict", gate.strict, "An inconclusive benchmark fails the gate");
    app.add_flag("--allow-missing", gate.defaults.may_be_missing,
                 "A missing or newly skipped benchmark does not fail it");
    app.add_flag("--allow-failed", gate.defaults.may_fail,
                 "A newly failing benchmark does not fail it");
    app.add_flag("--force", gate.force, "Compare different backends, layouts or GPU sharing");
    app.add_flag("--all", options_.all_rows, "List every benchmark, however many");
    AddFullNames(app);
    if (command != Command::kAb) {
      Text(app, "--noise", "DIR", options_.noise,
           "Earlier launches that show the run-to-run noise");
      Text(app, "--order", "ORDER", typed_.order,
           "How the sides ran, if their dates do not tell: alternate or sequential");
    }
    return app;
  }

  void AddComparisons() {
    const std::string side = "A file, or a folder with one file per launch";
    CLI::App& plain =
        AddGate(Command::kBenchmarks, "benchmarks", "Compare BASELINE with CONTENDER");
    Text(plain, "BASELINE", "", options_.baseline, side);
    Text(plain, "CONTENDER", "", options_.contender, side);

    CLI::App& filters =
        AddGate(Command::kFilters, "filters", "Compare two groups of benchmarks within one result");
    Text(filters, "RESULT", "", options_.baseline, side);
    Text(filters, "BASELINE_REGEX", "", options_.baseline_pattern,
         "The part of the name that marks the baseline");
    Text(filters, "CONTENDER_REGEX", "", options_.contender_pattern,
         "The part that marks the contender");

    CLI::App& filtered = AddGate(Command::kBenchmarksFiltered, "benchmarksfiltered",
                                 "Compare a group in BASELINE with another in CONTENDER");
    Text(filtered, "BASELINE", "", options_.baseline, side);
    Text(filtered, "BASELINE_REGEX", "", options_.baseline_pattern,
         "The part of the name that marks its group");
    Text(filtered, "CONTENDER", "", options_.contender, side);
    Text(filtered, "CONTENDER_REGEX", "", options_.contender_pattern,
         "The part of the name that marks its group");
  }

  void AddLaunching(CLI::App& app) {
    Text(app, "--out", "DIR", options_.ab.folder,
         Format("Where every file is kept ({}-DATE-TIME)", app.get_name()));
    app.add_flag("--resume", options_.ab.resume,
                 "Count the launches that --out holds, and run the rest");
    Number(app, "--seed", options_.ab.seed, 0, std::numeric_limits<int>::max(),
           "Makes the random order repeatable");
    app.add_flag("--capture", options_.ab.capture,
                 "The result is the command's standard output, as with nccl-tests");
  }

  void AddAb() {
    CLI::App& app = AddGate(Command::kAb, "ab",
                            "Launch two commands alternately and compare them, or record one");
    AddLaunching(app);
    Number(app, "--launches", options_.ab.launches, 1, 10'000,
           "Launches of each command (5 of two; of one, until the threshold is resolved)");
    Text(app, "--budget", "TIME", typed_.budget,
         "The time that recording one command may take, such as 90s or 1h (5m)");
    Number(app, "--confirm", options_.ab.confirmations, 0, 10'000,
           "Fresh launches of each that decide the suspects (as --launches); 0 for none");
    Text(app, "--separator", "WORD", typed_.separator,
         "Parts the two commands, if they hold a -- themselves");
    app.footer(std::string(kAbHelp));
  }

  void AddSweep() {
    CLI::App& app = Add(Command::kSweep, "sweep",
                        "Launch a command under combinations of variables, and find the fastest");
    app.add_option("--env", typed_.variables, "A variable and the values to try; may be repeated")
        ->type_name("NAME=A,B,...")
        ->required()
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    AddLaunching(app);
    Number(app, "--launches", options_.ab.launches, 2, 10'000, "Launches of each combination (3)");
    Number(app, "--confirm", options_.ab.confirmations, 2, 10'000,
           "Fresh launches of the default and of each combination that led (5)");
    AddFullNames(app);
    app.footer(std::string(kSweepHelp));
  }

  void AddFleet(CLI::App& app) {
    app.add_option("FILE|DIR", options_.fleet, "Results of one host or of many, in subfolders too")
        ->type_name("")
        ->required()
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  void AddCheck() {
    CLI::App& app = Add(Command::kCheck, "check", "Give each host a verdict, without a baseline");
    AddFleet(app);
    Text(app, "--rules", "FILE", options_.rules,
         "Limits, thresholds and exceptions, by regular expression");
    app.add_flag("--strict", options_.gate.strict, "A suspect or unknown host fails the check too");
    app.add_flag("--all", options_.all_rows, "List every host, link and reason");
  }

  void AddExport() {
    CLI::App& app = Add(Command::kExport, "export", "Write saved runs as CSV, or for Prometheus");
    AddFleet(app);
    Text(app, "--context", "KEY,...", typed_.context, "More context keys, as columns or labels");
    app.add_flag("--all", options_.all_rows, "The counters of each rank, group and pair too");
  }

  void AddOthers() {
    CLI::App& calibrate =
        Add(Command::kCalibrate, "calibrate",
            "Measure false alarms and the smallest change found, on your own launches");
    Text(calibrate, "DIR", "", options_.baseline, "Launches of one unchanged program");
    Number(calibrate, "--launches", options_.calibration.launches, 2, 10'000,
           "Launches a side (5)");
    Number(calibrate, "--draws", options_.calibration.draws, 1, 1'000'000,
           "Comparisons to try (1000)");
    Number(calibrate, "--seed", options_.calibration.seed, 0, std::numeric_limits<int>::max(),
           "Of the draws (1)");

    CLI::App& show = Add(Command::kShow, "show", "Print a result's tables again, or plot it");
    Text(show, "FILE", "", options_.baseline, "One launch");
    show.add_flag("--all", options_.all_rows, "List the skipped rows and local copies one by one");

    CLI::App& history =
        Add(Command::kHistory, "history", "Find when benchmarks changed in a folder of results");
    Text(history, "DIR", "", options_.baseline, "Results, in subfolders too");
    AddFullNames(history);
    Text(history, "--series", "KEY,...", typed_.series,
         "The context keys that tell series apart (GPU, CPU and layout)");
    Text(history, "--by", "KEY", options_.history.by,
         "A column for each value of this context key, instead of steps");

    Text(Add(Command::kConvert, "convert",
             "Write a log or the JSON of nccl-tests as rankbench's JSON"),
         "FILE", "", options_.baseline, "The output of nccl-tests");
  }

  void Interpret() {
    options_.outputs = ChooseOutputs(options_.command, typed_.format, typed_.outputs);
    if (typed_.threshold.empty()) {
      typed_.threshold = options_.command == Command::kCheck ? kDefaultHostThreshold : "5%";
    }
    options_.gate.defaults.threshold = options_.history.threshold = options_.calibration.threshold =
        ParseThreshold(typed_.threshold);
    options_.gate.filter = options_.history.filter = Filter(typed_.filter);
    if (!options_.read.operation.empty()) {
      options_.read.operation = OperationNamed(options_.read.operation);
    }
    if (!options_.rules.empty()) options_.gate.rules = Rules::Load(options_.rules);
    options_.read.counters = options_.gate.rules.counters();
    for (const RateCounter& rate : kRateCounters) options_.read.counters.emplace_back(rate.name);
    options_.history.series_keys = SplitKeys(typed_.series);
    options_.exported_context = SplitKeys(typed_.context);
    if (options_.ab.resume && options_.ab.folder.empty()) {
      throw InputError("--resume needs the folder as --out=DIR");
    }
    if (typed_.order.empty()) return;
    if (typed_.order != "alternate" && typed_.order != "sequential") {
      throw InputError(Format("--order is alternate or sequential, not '{}'", typed_.order));
    }
    options_.gate.design = Design{.separation = typed_.order == "alternate" ? 0.0 : 1.0};
  }

  void SplitCommands(const std::vector<std::string>& words) {
    auto& commands = options_.ab.commands = {{}};
    for (const std::string& word : words) {
      if (word == typed_.separator) {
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
    if (commands.size() == 1 && !typed_.outputs.empty()) {
      throw InputError("one command is only recorded, so there is no report for --output");
    }
  }

  void InterpretAb() {
    AbOptions& ab = options_.ab;
    if (typed_.budget.empty()) return;
    if (ab.launches || ab.commands.size() > 1) {
      throw InputError("--budget is for recording one command without --launches");
    }
    ab.budget_seconds = ParseBudget(typed_.budget);
  }

  void InterpretSweep(const std::vector<std::string>& command) {
    if (command.empty()) throw InputError("sweep takes a command after a --; see `sweep --help`");
    options_.ab.commands = {command};
    for (const std::string& text : typed_.variables) AddVariable(text, options_.variables);
  }

  CLI::App app_;
  Options options_;
  Typed typed_;
};

}  // namespace

std::optional<Options> ParseArguments(std::vector<std::string> arguments) {
  return Parser().Parse(std::move(arguments));
}

}  // namespace rankbench::compare
