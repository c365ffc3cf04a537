#include <exception>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/commands/ab/ab.h"
#include "rankbench/tools/compare/commands/calibrate/calibrate.h"
#include "rankbench/tools/compare/commands/check/check.h"
#include "rankbench/tools/compare/commands/compare/compare.h"
#include "rankbench/tools/compare/commands/convert/convert.h"
#include "rankbench/tools/compare/commands/export/export.h"
#include "rankbench/tools/compare/commands/history/history.h"
#include "rankbench/tools/compare/commands/show/show.h"
#include "rankbench/tools/compare/commands/sweep/sweep.h"
#include "rankbench/tools/compare/main/arguments.h"

namespace rankbench::compare {
namespace {

constexpr const char* kDescription =
    "Compares benchmark results, and says whether something became slower and why.\n"
    "Reads Google Benchmark's JSON, and the logs and JSON of nccl-tests.\n\n"
    "Without a command, `rankbench-compare [OPTION...] BASELINE CONTENDER` runs `benchmarks`.\n"
    "`rankbench-compare COMMAND --help` lists a command's options.";

constexpr const char* kExamples = R"(Examples:
  rankbench-compare before.json after.json          # one launch a side
  rankbench-compare before/ after/ --threshold=3%   # one launch a file
  rankbench-compare before/ after/ --rules=gate.rules --format=markdown --output=report.html
  rankbench-compare ab -- old/bench -- new/bench    # launch both in turns, then judge
  rankbench-compare ab --out=before -- mpiexec -n 8 rankbench --preset=quick
  rankbench-compare sweep --env=NCCL_ALGO=Ring,Tree -- tools/run --benchmark_filter=^all_reduce
  rankbench-compare filters run.json pageable pinned
  rankbench-compare show run.json --output=run.html
  rankbench-compare history nightly/ --by=driver_version
  rankbench-compare check fleet/ --format=hostlist  # the hosts that have failed
  rankbench-compare export nightly/ --format=csv > runs.csv
  rankbench-compare convert old.log --operation=all_reduce > old.json

Exit status: 0 pass; 1 a regression, a crash, a benchmark that newly fails or is missing, or a
failed host; 2 unusable input; 3 undecided.)";

Program MakeProgram() {
  Program program{kDescription, kExamples};
  for (const auto make :
       {MakeBenchmarksCommand, MakeFiltersCommand, MakeBenchmarksFilteredCommand, MakeAbCommand,
        MakeSweepCommand, MakeCheckCommand, MakeExportCommand, MakeCalibrateCommand,
        MakeShowCommand, MakeHistoryCommand, MakeConvertCommand}) {
    program.commands.push_back(make());
  }
  return program;
}

// The same file may be on both sides, and both stages of `ab` warn alike.
void SayOnce(const Warnings& warnings) {
  std::unordered_set<std::string_view> said;
  for (const std::string& warning : warnings) {
    if (said.insert(warning).second) Say("warning: " + warning);
  }
}

int Main(std::vector<std::string> arguments) {
  Warnings warnings;
  try {
    const Program program = MakeProgram();
    Command* const command = ParseArguments(program, std::move(arguments));
    const int status = command != nullptr ? command->Execute(warnings) : kExitOk;
    SayOnce(warnings);
    return status;
  } catch (const std::exception& error) {
    SayOnce(warnings);
    Say(std::string("error: ") + error.what());
    return kExitBadInput;
  }
}

}  // namespace

}  // namespace rankbench::compare

int main(int argc, char** argv) { return rankbench::compare::Main({argv + 1, argv + argc}); }
