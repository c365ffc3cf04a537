#pragma once

#include <string>
#include <vector>

#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// One element of "benchmarks": a record, and what tells the benchmark that it belongs to.
struct JsonEntry : Record {
  enum class Type { kUnstated, kIteration, kAggregate };

  std::string name;  // In the file, that of an aggregate ends with it: "BM_a_mean".
  Type type = Type::kUnstated;
  Status status = Status::kMeasured;
  std::string note;
  double seconds_per_unit = 1e-9;
  bool lacks_unit = false;
  bool threaded = false;
  // These are -1 where the file does not say.
  int repetitions = -1;
  int repetition_index = -1;
  int family_index = -1;
  int instance_index = -1;
};

// One result for each benchmark. A name that was registered twice gives two, the second of which
// ends in "#2".
std::vector<Result> GroupEntries(std::vector<JsonEntry> entries, NameCache& names,
                                 Warnings& warnings);

}  // namespace rankbench::compare
