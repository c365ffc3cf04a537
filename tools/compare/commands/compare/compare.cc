#include "rankbench/tools/compare/commands/compare/compare.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/launch/recording.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {
namespace {

constexpr const char* kSideHelp =
    "A file, a folder of launches, or a folder of those for each host";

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
    if (mode_ == Mode::kFilters) {
      // Within one result, a benchmark without a counterpart has not gone missing.
      gate().defaults.may_be_absent = true;
      gate().design = Design{.separation = 0, .within_launches = true};
      return Report(Compare(LoadSides(baseline_, baseline_, warnings), gate(), warnings));
    }
    const std::optional<std::size_t> planned = PlannedLaunches(baseline_, contender_);
    return Report(planned ? CompareAsAbDid(*planned, warnings)
                          : Compare(LoadSides(baseline_, contender_, warnings), gate(), warnings));
  }

  // For the two sides of one `ab`. A confirmation that lacks launches decides nothing.
  Comparison CompareAsAbDid(std::size_t planned, Warnings& warnings) {
    const auto lack = [](const Sides& sides, std::size_t launches) {
      const bool of_baseline = sides.baseline.size() < sides.contender.size();
      const std::size_t held = std::min(sides.baseline.size(), sides.contender.size());
      if (held >= launches) return std::string();
      return Format("{} holds {} of {}", of_baseline ? sides.baseline_label : sides.contender_label,
                    held, Count(launches, "launch"));
    };
    if (!gate().design) gate().design = Design{.separation = 0};
    Sides sides = LoadSides(baseline_, contender_, warnings);
    const std::string lost = lack(sides, planned);
    Comparison comparison = Compare(std::move(sides), gate(), warnings);
    if (comparison.lost_launches.empty()) comparison.lost_launches = lost;

    const std::string baseline = ConfirmationOf(baseline_);
    const std::string contender = ConfirmationOf(contender_);
    const std::optional<GateOptions> confirming = OptionsToConfirm(comparison, gate());
    const std::optional<std::size_t> confirmations = PlannedLaunches(baseline, contender);
    if (!confirming || !confirmations) return comparison;
    Sides fresh = LoadSides(baseline, contender, warnings);
    if (const std::string lacking = lack(fresh, *confirmations); !lacking.empty()) {
      comparison.lost_launches = lacking;
      comparison.caveats.push_back(lacking + ", so the suspects are not confirmed");
    } else {
      Confirm(comparison, Compare(std::move(fresh), *confirming, warnings));
    }
    return comparison;
  }

  Sides LoadSides(const std::string& baseline, const std::string& contender, Warnings& warnings) {
    Sides sides{.baseline_label = baseline, .contender_label = contender};
    sides.baseline = LoadSide(baseline, read(), warnings);
    sides.contender =
        mode_ == Mode::kFilters ? sides.baseline : LoadSide(contender, read(), warnings);
    sides.baseline_crashes = CrashesIn(baseline);
    if (mode_ != Mode::kFilters) sides.contender_crashes = CrashesIn(contender);
    if (!noise_.empty()) {
      sides.noise = LoadLaunches(noise_, read(), warnings);
      if (sides.noise.size() < 2) {
        throw InputError(
            Format("--noise needs a folder of several launches, and {} holds one", noise_));
      }
    }
    if (mode_ != Mode::kBenchmarks) ApplyPatterns(sides);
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
