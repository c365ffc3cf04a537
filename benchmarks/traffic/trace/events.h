// The few events of a PyTorch profiler (Kineto) trace that a replay needs, read as a stream.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace rankbench::traffic {

// What the profiler says of a collective, by its own keys such as "In msg nelems". Numbers and
// lists are text.
using Arguments = std::map<std::string, std::string, std::less<>>;

struct Span {
  double start_us = 0;
  double duration_us = 0;
};

struct TraceEvents {
  struct Call {
    Span span;
    std::int64_t external_id = 0;  // A kernel has that of the operator that launched it, or 0.
    const Arguments* arguments = nullptr;
  };

  struct Kernel : Call {
    const std::string* name = nullptr;
    bool is_nccl_call = false;  // It is NCCL's, and not known to come from a CUDA graph.
  };

  // "rank" and "world_size" of "distributedInfo", and its lists of ranks by the group's name.
  Arguments job;
  Arguments groups;

  std::map<int, Span> steps;  // By the number in "ProfilerStep#N".
  // Both are in the order of time. The kernels are all that communicate, with arguments or not.
  std::vector<Call> operators;
  std::vector<Kernel> kernels;
  bool communicates = false;  // It has an operator of torch.distributed, with or without sizes.

  std::set<Arguments> distinct;  // Owns the calls' arguments, which repeat in every step.
  std::set<std::string> kernel_names;
};

// The file may be gzipped, and have the profiler's own faults of syntax. `progress` is called many
// times a second. Throws InputError.
TraceEvents ReadTraceEvents(const std::string& path, const std::function<void()>& progress);

}  // namespace rankbench::traffic
