#pragma once

#include <optional>

#include "rankbench/tools/compare/read/json_entries.h"
#include "rankbench/tools/compare/read/json_parser.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// Adds what Google Benchmark's JSON holds beside its rows. The first program in a file gives the
// context.
void ReadGoogleBenchmark(const JsonValue& document, Launch& file);

// A row of any version of Google Benchmark. Empty for a fit of complexity, and for an object that a
// program logged. Throws InputError.
std::optional<JsonEntry> ReadGoogleBenchmarkRow(const JsonRow& row, const ReadOptions& options);

}  // namespace rankbench::compare
