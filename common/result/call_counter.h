#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace rankbench {

// Each is a sum over one step. The last, the time in a trace, may be absent.
inline constexpr auto kCallMetrics =
    std::to_array<std::string_view>({"count", "bytes", "ms", "trace_ms"});

// The calls that a trace has and the step lacks. Absent if there are none.
inline constexpr const char* kLeftOutCount = "left_out_count";
inline constexpr const char* kLeftOutTraceMs = "left_out_trace_ms";

// The name of a counter of one kind of call within a row's step, such as "call0_ms". The kinds are
// numbered from 0 without gaps, and the family's title for their "ms" says what each is.
inline std::string CallCounter(std::size_t number, std::string_view metric) {
  return "call" + std::to_string(number) + '_' + std::string(metric);
}

}  // namespace rankbench
