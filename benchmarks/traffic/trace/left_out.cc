#include "rankbench/benchmarks/traffic/trace/left_out.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <vector>

namespace rankbench::traffic {
namespace {

// The kernels without a record. The profiler does not link every kernel to its record: a batch of
// sends has one kernel for all. So a record without a kernel stands for the next unlinked one of
// NCCL's. That can hide as many kernels as there are such records, and no more.
std::vector<const TraceEvents::Kernel*> Unrecorded(const TraceEvents& events) {
  std::set<std::int64_t> of_operators;
  std::set<std::int64_t> of_kernels;
  for (const auto& call : events.operators) of_operators.insert(call.external_id);
  for (const auto& kernel : events.kernels) of_kernels.insert(kernel.external_id);
  of_operators.erase(0);
  of_kernels.erase(0);
  std::vector<const TraceEvents::Kernel*> unrecorded;
  auto next = events.operators.begin();
  std::size_t spare_records = 0;
  for (const TraceEvents::Kernel& kernel : events.kernels) {
    for (; next != events.operators.end() && next->span.start_us <= kernel.span.start_us; ++next) {
      const auto size = next->arguments->find("Group size");
      const bool is_alone = size != next->arguments->end() && size->second == "1";  // No kernel.
      if (!is_alone && !of_kernels.contains(next->external_id)) ++spare_records;
    }
    const bool is_linked = events.operators.empty() ? kernel.arguments != nullptr
                                                    : of_operators.contains(kernel.external_id);
    if (is_linked) continue;
    if (kernel.is_nccl_call && spare_records > 0) {
      --spare_records;
    } else {
      unrecorded.push_back(&kernel);
    }
  }
  return unrecorded;
}

std::string NameTheLongest(const std::map<std::string, double>& microseconds) {
  constexpr std::size_t kMostNames = 3;
  std::multimap<double, std::string, std::greater<>> by_time;
  for (const auto& [name, time] : microseconds) by_time.emplace(time, name);
  std::string names;
  for (std::size_t count = 0; const auto& [time, name] : by_time) {
    if (count == kMostNames) return names + ", ...";
    if (count++ > 0) names += ", ";
    names += name;
  }
  return names;
}

}  // namespace

LeftOut FindLeftOut(const TraceEvents& events, int step) {
  // The GPU lags behind the CPU, so the last step has all kernels after its start.
  constexpr double kNever = std::numeric_limits<double>::infinity();
  const auto own = events.steps.find(step);
  const bool is_marked = own != events.steps.end();
  const double from = is_marked ? own->second.start_us : -kNever;
  double until = kNever;
  for (const auto& [number, span] : events.steps) {
    if (is_marked && span.start_us > from) until = std::min(until, span.start_us);
  }
  const auto is_within = [&](const Span& span) {
    return span.start_us >= from && span.start_us < until;
  };
  LeftOut left_out;
  for (const TraceEvents::Kernel& kernel : events.kernels) {
    if (is_within(kernel.span)) left_out.all_microseconds += kernel.span.duration_us;
  }
  std::map<std::string, double> by_name;
  for (const TraceEvents::Kernel* kernel : Unrecorded(events)) {
    if (!is_within(kernel->span)) continue;
    ++left_out.kernels;
    left_out.microseconds += kernel->span.duration_us;
    by_name[*kernel->name] += kernel->span.duration_us;
  }
  left_out.names = NameTheLongest(by_name);
  return left_out;
}

}  // namespace rankbench::traffic
