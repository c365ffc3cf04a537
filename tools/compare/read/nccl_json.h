#pragma once

#include <span>
#include <string>

#include "rankbench/tools/compare/read/json_parser.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// Reads what nccl-tests writes with -J, one document a run. `damage` says where the file is broken,
// if it is. Throws InputError.
Launch ReadNcclJson(std::span<const JsonValue* const> documents, const std::string& damage,
                    const ReadOptions& options);

}  // namespace rankbench::compare
