// Saved runs in the formats of other programs: CSV for pandas and spreadsheets, and Prometheus'
// text format for node_exporter.

#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// The context keys that say what ran a launch. They are always exported.
inline constexpr auto kExportedContext = std::to_array<std::string_view>(
    {"driver_version", "backend", "gpu_name", "gpu_shared", "cpu_model", "layout", "cuda_version",
     "nccl_version", "torch_version", "rankbench_version", "preset", "source", "libcuda_version",
     "cublas_version"});

// Both take launches that have dates, oldest first. They export the context keys `more_context`
// too.

// A line for each launch and benchmark.
std::string WriteTidyCsv(const std::vector<Launch>& launches,
                         const std::vector<std::string>& more_context);

// The newest launch of each host, in base units.
std::string WritePrometheus(const std::vector<Launch>& launches,
                            const std::vector<std::string>& more_context, Warnings& warnings);

}  // namespace rankbench::compare
