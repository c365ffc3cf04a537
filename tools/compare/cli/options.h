#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rankbench/tools/compare/commands/history/series.h"
#include "rankbench/tools/compare/commands/sweep/tuning.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/read/parsed_file.h"
#include "rankbench/tools/compare/stats/calibration.h"

namespace rankbench::compare {

enum class Command {
  kBenchmarks,
  kFilters,
  kBenchmarksFiltered,
  kAb,
  kSweep,
  kCalibrate,
  kShow,
  kHistory,
  kCheck,
  kExport,
  kConvert
};
enum class OutputFormat { kText, kMarkdown, kHtml, kJson, kJunit, kHostList, kCsv, kPrometheus };

struct Output {
  OutputFormat format = OutputFormat::kText;
  std::string path;  // Empty for standard output.
};

// Of `ab` and `sweep`.
struct AbOptions {
  std::vector<std::vector<std::string>> commands;  // One or two.
  std::string folder;
  std::optional<int> launches;  // Otherwise five pairs, or for one command as many as it takes.
  std::optional<double> budget_seconds;
  bool resume = false;
  std::optional<int> confirmations;  // Launches a side; as many as `launches` unless given.
  std::optional<unsigned> seed;
  bool capture = false;
};

struct Options {
  Command command = Command::kBenchmarks;
  std::string baseline;  // Also the one file or folder of the commands that take only one.
  std::string contender;
  std::vector<std::string> fleet;  // The files and folders of `check` and `export`.
  std::vector<std::string> exported_context;
  std::string baseline_pattern;
  std::string contender_pattern;
  std::string noise;
  std::string rules;
  std::vector<Output> outputs;
  bool all_rows = false;
  bool full_names = false;
  ReadOptions read;
  GateOptions gate;
  HistoryOptions history;
  CalibrationOptions calibration;
  AbOptions ab;
  Variables variables;  // Of `sweep`.
};

// Empty once it has printed the help or the version. Throws InputError.
std::optional<Options> ParseArguments(std::vector<std::string> arguments);

}  // namespace rankbench::compare
