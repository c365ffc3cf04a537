#include "rankbench/tools/compare/commands/check/check.h"

#include <memory>
#include <string>
#include <vector>

#include "rankbench/tools/compare/commands/check/report.h"

namespace rankbench::compare {
namespace {

// How much longer than the median a host may take. Healthy hosts differ more than launches do.
constexpr const char* kDefaultHostThreshold = "20%";

class CheckCommand : public Command {
 public:
  CheckCommand()
      : Command({.name = "check",
                 .summary = "Give each host a verdict, without a baseline",
                 .formats = DocumentFormats({OutputFormat::kJson, OutputFormat::kJunit,
                                             OutputFormat::kHostList, OutputFormat::kReruns}),
                 .threshold = kDefaultHostThreshold,
                 .threshold_help = "How much longer than the median a host may take"}) {
    AddFleet(paths_);
    AddRules("Limits, thresholds and exceptions, by regular expression");
    Add({"--hosts", "HOST,...", "Hosts that fail if they left no result", &host_lists_});
    Add({"--expect", "KEY=VALUE", "Context that each host must have, such as gpu_count=8",
         &assignments_});
    AddFlag("--strict", gate().strict, "A suspect or unknown host fails the check too");
    AddFlag("--allow-undecided", gate().allow_undecided,
            "Exit with 0, not 3, where it is undecided");
    AddFlag("--all", all_rows_, "List every host, link and reason");
  }

 private:
  int Run(Warnings& warnings) override {
    read().all_counters = true;  // A file says only at its end which of them have limits.
    const Expectations expected = Expectations::Parse(host_lists_, assignments_);
    const FleetRuns runs = LoadRuns(paths_, read(), expected.hosts, warnings);
    const FleetHealth fleet = CheckFleet(runs, expected, gate(), warnings);
    Write({.document = [&](Medium medium) { return ReportHealth(fleet, medium, all_rows_); },
           .json = [&] { return WriteJson(fleet); },
           .junit = [&] { return WriteJunit(fleet); },
           .host_list = [&] { return WriteHostList(fleet, warnings); },
           .reruns = [&] { return WriteReruns(fleet); }});
    return ExitStatusOf(fleet.Decide(), gate().allow_undecided);
  }

  std::vector<std::string> paths_;
  std::vector<std::string> host_lists_;
  std::vector<std::string> assignments_;
  bool all_rows_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace rankbench::compare
