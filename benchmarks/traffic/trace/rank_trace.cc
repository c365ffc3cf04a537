#include "rankbench/benchmarks/traffic/trace/rank_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include "rankbench/benchmarks/traffic/trace/record.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench::traffic {
namespace {

// No job's step comes near these, so a trace that does is damaged.
constexpr double kLongestStepSeconds = 24 * 3600;
constexpr std::size_t kMostCallsOfAllRanks = 1ULL << 31;

[[noreturn]] void RefuseWithoutRecords(const TraceEvents& events) {
  constexpr std::string_view kWhoRecords =
      "Only PyTorch from 2024 on records sizes, for NCCL outside of CUDA graphs, and with "
      "ProfilerActivity.CPU";
  if (const LeftOut all = FindLeftOut(events, -1); all.kernels > 0) {
    throw InputError(fmt::format(
        "all its communication is in kernels that have no record of their sizes, so nothing can be "
        "replayed: {} of them, with {:.0f} us ({}). {}",
        all.kernels, all.microseconds, all.names, kWhoRecords));
  }
  throw InputError(events.communicates
                       ? fmt::format("its collectives have no sizes. {}", kWhoRecords)
                       : "it has no collectives");
}

// In the order in which the rank called them. Kernels stand in where no operator has the sizes.
std::vector<TraceEvents::Call> CollectivesOf(const TraceEvents& events) {
  if (!events.operators.empty()) return events.operators;
  std::vector<TraceEvents::Call> calls(events.kernels.begin(), events.kernels.end());
  std::erase_if(calls, [](const TraceEvents::Call& call) { return call.arguments == nullptr; });
  if (calls.empty()) RefuseWithoutRecords(events);
  return calls;
}

// Leaves only the calls of one step, and returns its number.
int KeepOneStep(std::vector<TraceEvents::Call>& calls, const TraceEvents& events,
                std::optional<int> wanted) {
  if (events.steps.empty() && !wanted) return -1;
  const auto within = [&](int number) {
    const auto from = [&](double us) {
      return std::ranges::lower_bound(calls, us, {}, [](auto& call) { return call.span.start_us; });
    };
    const Span& step = events.steps.at(number);
    return std::span(from(step.start_us), from(step.start_us + std::max(step.duration_us, 0.0)));
  };
  std::vector<int> numbers;
  for (const auto& [number, span] : events.steps) {
    if (!within(number).empty()) numbers.push_back(number);
  }
  if (numbers.empty()) throw InputError("it has no ProfilerStep with collectives");
  const int chosen = wanted.value_or(numbers[(numbers.size() - 1) / 2]);
  if (!std::ranges::binary_search(numbers, chosen)) {
    throw InputError(fmt::format("it has collectives in steps {}, and none in step {}",
                                 FormatRanges(numbers), chosen));
  }
  const std::span kept = within(chosen);
  calls = std::vector(kept.begin(), kept.end());
  return chosen;
}

// By their call's id: from the first kernel's start, and with the sum of their durations.
std::map<std::int64_t, Span> KernelsByCall(const TraceEvents& events) {
  std::map<std::int64_t, Span> by_call;
  for (const TraceEvents::Kernel& kernel : events.kernels) {
    Span& all = by_call.try_emplace(kernel.external_id, Span{kernel.span.start_us}).first->second;
    all.duration_us += kernel.span.duration_us;
  }
  by_call.erase(0);
  return by_call;
}

RankTrace OneStepOf(const TraceEvents& events, std::optional<int> step) {
  std::vector<TraceEvents::Call> calls = CollectivesOf(events);
  RankTrace trace{.step = KeepOneStep(calls, events, step)};
  SetRanks(events, trace);
  trace.left_out = FindLeftOut(events, trace.step);
  if (calls.size() * trace.ranks > kMostCallsOfAllRanks) {
    throw InputError(fmt::format("{} calls in a step on {} ranks are past the limit of {} in all",
                                 calls.size(), trace.ranks, kMostCallsOfAllRanks));
  }
  const std::map<std::int64_t, Span> kernels = KernelsByCall(events);
  const Span first = trace.step < 0 ? calls.front().span : events.steps.at(trace.step);
  for (const TraceEvents::Call& call : calls) {
    try {
      TracedCall& traced = trace.calls.emplace_back(Interpret(*call.arguments, events, trace));
      const auto own = kernels.find(call.external_id);
      const Span span = own == kernels.end() ? Span{call.span.start_us, 0} : own->second;
      traced.start_seconds = (span.start_us - first.start_us) / 1e6;
      traced.kernel_seconds = span.duration_us / 1e6;
      if (std::abs(traced.start_seconds) + std::abs(traced.kernel_seconds) > kLongestStepSeconds) {
        throw InputError("it ends more than a day after the step began");
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("the collective '{}' at ts {:.0f}: {}",
                                   Excerpt(call.arguments->at("Collective name")),
                                   call.span.start_us, error.what()));
    }
  }
  return trace;
}

}  // namespace

RankTrace ReadRankTrace(const std::string& path, std::optional<int> step,
                        const std::function<void()>& progress) {
  try {
    RankTrace trace = OneStepOf(ReadTraceEvents(path, progress), step);
    trace.path = path;
    return trace;
  } catch (const InputError& error) {
    throw InputError(Printable(fmt::format("{}: {}", path, error.what())));
  }
}

}  // namespace rankbench::traffic
