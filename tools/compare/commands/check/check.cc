#include "rankbench/tools/compare/commands/check/check.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/commands/check/report.h"
#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {
namespace {

// How much longer than the median a host may take. Healthy hosts differ more than launches do.
constexpr const char* kDefaultHostThreshold = "20%";

class CheckCommand : public Command {
 public:
  CheckCommand()
      : Command({.name = "check",
                 .summary = "Give each host a verdict, without a baseline",
                 .formats = DocumentFormats(
                     {OutputFormat::kJson, OutputFormat::kJunit, OutputFormat::kHostList}),
                 .threshold = kDefaultHostThreshold,
                 .threshold_help = "How much longer than the median a host may take"}) {
    AddFleet(paths_);
    AddRules("Limits, thresholds and exceptions, by regular expression");
    AddFlag("--strict", gate().strict, "A suspect or unknown host fails the check too");
    AddFlag("--all", all_rows_, "List every host, link and reason");
  }

 private:
  int Run(Warnings& warnings) override {
    read().all_counters = true;  // A file says only at its end which of them have limits.
    std::vector<std::string> unusable;
    const std::vector<Launch> launches = LoadFleet(paths_, read(), unusable, warnings);
    FleetHealth fleet = CheckFleet(launches, gate(), warnings);
    fleet.unusable_files = std::move(unusable);
    Write({.document = [&](Medium medium) { return ReportHealth(fleet, medium, all_rows_); },
           .json = [&] { return WriteJson(fleet); },
           .junit = [&] { return WriteJunit(fleet); },
           .host_list = [&] { return WriteHostList(fleet); }});
    return fleet.Passes() ? kExitOk : kExitFailed;
  }

  std::vector<std::string> paths_;
  bool all_rows_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace rankbench::compare
