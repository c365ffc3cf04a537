#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// The context key and value that mark a launch as one of nccl-tests.
inline constexpr std::string_view kSourceKey = "source";
inline constexpr std::string_view kNcclTests = "nccl-tests";

// One row of a file: a repetition of a benchmark, or an aggregate of its repetitions.
struct JsonEntry {
  enum class Type { kUnstated, kIteration, kAggregate };

  std::string name;
  Type type = Type::kUnstated;
  std::string aggregate;  // "mean", "median" and so on. `name` ends with it in the file.
  Status status = Status::kMeasured;
  std::string note;
  double seconds = kAbsent;
  double seconds_per_unit = 1e-9;
  double rank_mean_seconds = kAbsent;
  std::vector<std::pair<std::string, double>> counters;
  // These are -1 where the file does not say.
  int iterations = -1;
  int repetitions = -1;
  int repetition_index = -1;
  int family_index = -1;
  int instance_index = -1;
};

// What a reader finds in a file, whatever its format.
struct ParsedFile {
  Context context;
  std::vector<JsonEntry> rows;
  std::vector<Finding> findings;
  Families families;
  std::string incomplete;
  bool threaded = false;
  bool from_nccl_tests = false;
  Warnings warnings;
};

struct ReadOptions {
  // Counters cost time and memory, so only these are kept, unless `all_counters` is set.
  std::vector<std::string> counters;
  bool all_counters = false;
  // For logs of nccl-tests that do not say.
  std::string operation;
  int ranks = 0;
  std::string file_name;  // It may name the operation.
};

}  // namespace rankbench::compare
