#pragma once

#include <string_view>

namespace rankbench::compare {

inline constexpr std::string_view kDescription =
    "Compares benchmark results, and says whether something became slower and why.\n"
    "Reads Google Benchmark's JSON, and the logs and JSON of nccl-tests.\n\n"
    "Without a command, `rankbench-compare [OPTION...] BASELINE CONTENDER` runs `benchmarks`.\n"
    "`rankbench-compare COMMAND --help` lists a command's options.";

inline constexpr std::string_view kExamples = R"(Examples:
  rankbench-compare before.json after.json          # one launch a side
  rankbench-compare before/ after/ --threshold=3%   # one launch a file
  rankbench-compare before/ after/ --rules=gate.rules --format=markdown --output=report.html
  rankbench-compare ab -- old/bench -- new/bench    # launch both alternately, then judge
  rankbench-compare ab --out=before -- mpiexec -n 8 rankbench --preset=quick
  rankbench-compare sweep --env=NCCL_ALGO=Ring,Tree -- tools/run --benchmark_filter=^all_reduce
  rankbench-compare filters run.json pageable pinned
  rankbench-compare show run.json --output=run.html
  rankbench-compare history nightly/ --by=driver_version
  rankbench-compare check fleet/ --format=hostlist  # the hosts that have failed
  rankbench-compare export nightly/ --format=csv > runs.csv
  rankbench-compare convert old.log --operation=all_reduce > old.json

Exit status: 0 pass; 1 a regression, a benchmark that newly fails or is missing, or a failed
host; 2 unusable input.)";

inline constexpr std::string_view kAbHelp = R"(Commands follow the options, each after a --:
  rankbench-compare ab [OPTION...] -- COMMAND...                   record launches
  rankbench-compare ab [OPTION...] -- BASELINE... -- CONTENDER...  launch both and judge

No shell is involved; set variables with env, as in `-- env NCCL_ALGO=Tree bench`.
Each launch gets --benchmark_out=FILE --benchmark_out_format=json as its last arguments,
unless an argument holds {out}, which stands for FILE, or --capture is given.

One command is recorded until two such recordings could resolve the threshold, or until
--budget is spent. After an interruption, the same command line with --resume goes on.)";

inline constexpr std::string_view kSweepHelp = R"(The command follows the options, after a --:
  rankbench-compare sweep --env=NCCL_ALGO=Ring,Tree --env=NCCL_PROTO=LL,Simple -- COMMAND...

It is launched as by `ab`, under every combination of the values and with none of the
variables set. An empty value leaves its variable unset, and \, is a comma within a value.)";

}  // namespace rankbench::compare
