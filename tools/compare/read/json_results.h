#pragma once

#include <optional>
#include <string_view>

#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// Whether a piece of a file has a key that results have.
bool MayHoldJsonResult(std::string_view text);

// Reads the JSON of Google Benchmark or of nccl-tests, after mending it if it is not valid. Empty
// if `text` holds neither. Throws InputError.
std::optional<Launch> ReadJsonResults(std::string_view text, const ReadOptions& options);

}  // namespace rankbench::compare
