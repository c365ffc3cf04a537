#pragma once

#include "rankbench/tools/compare/input/json_parser.h"
#include "rankbench/tools/compare/input/parsed_file.h"

namespace rankbench::compare {

// Adds what Google Benchmark's JSON holds beside its rows. The first program in a file gives the
// context.
void ReadGoogleBenchmark(const JsonValue& document, ParsedFile& file);

// Adds a row of any version of Google Benchmark, unless it is a fit of complexity or an object that
// a program logged. Throws InputError.
void ReadGoogleBenchmarkRow(const JsonRow& row, const ReadOptions& options, ParsedFile& file);

}  // namespace rankbench::compare
