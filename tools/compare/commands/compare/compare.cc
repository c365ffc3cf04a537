#include "rankbench/tools/compare/commands/compare/compare.h"

#include <memory>
#include <string>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/launch/recorder.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {
namespace {

constexpr const char* kSideHelp = "A file, or a folder with one file per launch";

// Compares launches that are saved.
class SavedComparison : public GateCommand {
 public:
  enum class Mode { kBenchmarks, kFilters, kBenchmarksFiltered };

  SavedComparison(Mode mode, std::string name, std::string summary)
      : GateCommand(std::move(name), std::move(summary)), mode_(mode) {
    AddInput("--noise", "DIR", noise_, "Earlier launches that show the run-to-run noise");
    AddText("--order", "ORDER", order_,
            "How the sides ran, if their dates do not tell: alternate or sequential");
    if (mode == Mode::kFilters) {
      AddInput("RESULT", "", baseline_, kSideHelp);
      AddText("BASELINE_REGEX", "", baseline_pattern_,
              "The part of the name that marks the baseline");
      AddText("CONTENDER_REGEX", "", contender_pattern_, "The part that marks the contender");
      return;
    }
    AddSide("BASELINE", baseline_, baseline_pattern_);
    AddSide("CONTENDER", contender_, contender_pattern_);
  }

 private:
  void AddSide(const std::string& name, std::string& path, std::string& pattern) {
    AddInput(name, "", path, kSideHelp);
    if (mode_ != Mode::kBenchmarksFiltered) return;
    AddText(name + "_REGEX", "", pattern, "The part of the name that marks its group");
  }

  int Run(Warnings& warnings) override {
    if (!order_.empty()) {
      if (order_ != "alternate" && order_ != "sequential") {
        throw InputError(Format("--order is alternate or sequential, not '{}'", order_));
      }
      gate().design = Design{.separation = order_ == "alternate" ? 0.0 : 1.0};
    }
    Sides sides = LoadSides(warnings);
    if (mode_ != Mode::kBenchmarks) ApplyPatterns(sides);
    if (mode_ == Mode::kFilters) {
      // Within one result, a benchmark without a counterpart has not gone missing.
      gate().defaults.may_be_absent = true;
      gate().design = Design{.separation = 0};
    }
    return Report(Compare(std::move(sides), gate(), warnings));
  }

  Sides LoadSides(Warnings& warnings) {
    const bool one_result = mode_ == Mode::kFilters;
    Sides sides{.baseline_label = baseline_,
                .contender_label = one_result ? baseline_ : contender_};
    sides.baseline = LoadSide(baseline_, read(), warnings);
    sides.contender = one_result ? sides.baseline : LoadSide(contender_, read(), warnings);
    sides.baseline_crashes = CrashesIn(baseline_);
    sides.contender_crashes = CrashesIn(contender_);
    if (noise_.empty()) return sides;
    sides.noise = LoadLaunches(noise_, read(), warnings);
    if (sides.noise.size() < 2) {
      throw InputError(
          Format("--noise needs a folder of several launches, and {} holds one", noise_));
    }
    return sides;
  }

  void ApplyPatterns(Sides& sides) const {
    const std::string both = Format("[{} vs. {}]", baseline_pattern_, contender_pattern_);
    const Regex baseline(baseline_pattern_);
    SelectAndRename(sides.baseline, baseline, both);
    SelectAndRename(sides.noise, baseline, both);
    SelectAndRename(sides.contender, Regex(contender_pattern_), both);
    sides.baseline_label += ", " + baseline_pattern_;
    sides.contender_label += ", " + contender_pattern_;
  }

  Mode mode_;
  std::string baseline_;
  std::string contender_;
  std::string baseline_pattern_;
  std::string contender_pattern_;
  std::string noise_;
  std::string order_;
};

}  // namespace

GateCommand::GateCommand(std::string name, std::string summary, std::string footer)
    : Command({.name = std::move(name),
               .summary = std::move(summary),
               .formats = DocumentFormats({OutputFormat::kJson, OutputFormat::kJunit}),
               .threshold = FormatShare(kDefaultThreshold),
               .footer = std::move(footer)}) {
  AddRules("Thresholds, counters, limits and exceptions, by regular expression");
  AddFlag("--strict", gate().strict, "An inconclusive benchmark fails the gate");
  AddFlag("--allow-undecided", gate().allow_undecided, "Exit with 0, not 3, where it is undecided");
  AddFlag("--allow-missing", gate().defaults.may_be_missing,
          "A missing host, or a missing or newly skipped benchmark, does not fail it");
  AddFlag("--allow-failed", gate().defaults.may_fail, "A newly failing benchmark does not fail it");
  AddFlag("--force", gate().force, "Compare different backends, layouts or GPU sharing");
  AddFlag("--all", all_rows_, "List every benchmark, however many");
  AddFullNames();
}

int GateCommand::Report(const Comparison& comparison) const {
  const auto document = [&](Medium medium) {
    return ReportComparison(comparison, medium, all_rows_, name_style());
  };
  Write({.document = document,
         .json = [&] { return WriteJson(comparison); },
         .junit = [&] { return WriteJunit(comparison); }});
  return ExitStatusOf(comparison.Decide(), comparison.allow_undecided);
}

std::unique_ptr<Command> MakeBenchmarksCommand() {
  return std::make_unique<SavedComparison>(SavedComparison::Mode::kBenchmarks, "benchmarks",
                                           "Compare BASELINE with CONTENDER");
}

std::unique_ptr<Command> MakeFiltersCommand() {
  return std::make_unique<SavedComparison>(SavedComparison::Mode::kFilters, "filters",
                                           "Compare two groups of benchmarks within one result");
}

std::unique_ptr<Command> MakeBenchmarksFilteredCommand() {
  return std::make_unique<SavedComparison>(SavedComparison::Mode::kBenchmarksFiltered,
                                           "benchmarksfiltered",
                                           "Compare a group in BASELINE with another in CONTENDER");
}

}  // namespace rankbench::compare
