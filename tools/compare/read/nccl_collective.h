#pragma once

#include <string>
#include <string_view>

#include "rankbench/common/result/known_families.h"
#include "rankbench/tools/compare/read/nccl_run.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// What a run measured.
struct NcclCollective {
  const KnownCollective* operation = nullptr;
  int ranks = 0;

  double BusFactor() const { return operation->BusFactor(ranks); }
};

// Takes the operation from the run, or else from `options`, or else from the file's name, and
// likewise the ranks. The bandwidths that nccl-tests printed are a check on both. The run has a
// measurement. Throws InputError.
NcclCollective Identify(const NcclRun& run, const ReadOptions& options, Warnings& warnings);

// Our name for an operation as they or we spell it, with or without "_perf". Throws InputError.
std::string OperationNamed(std::string_view spelling);

}  // namespace rankbench::compare
