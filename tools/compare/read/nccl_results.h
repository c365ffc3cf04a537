#pragma once

#include <vector>

#include "rankbench/tools/compare/read/nccl_run.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// Puts the runs of one file under our names and context keys. A file that reports a crash may have
// no row. Throws InputError.
Launch ToResults(const std::vector<NcclRun>& runs, const ReadOptions& options, Warnings warnings);

}  // namespace rankbench::compare
