#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/result/call_counter.h"

namespace rankbench {
namespace {

struct Calls {
  std::string title;
  double count = 0;
  double bytes = 0;
  double ms = 0;
  std::optional<double> trace_ms = 0;

  void Add(const Calls& more) {
    count += more.count;
    bytes += more.bytes;
    ms += more.ms;
    trace_ms = trace_ms && more.trace_ms ? std::optional(*trace_ms + *more.trace_ms) : std::nullopt;
  }
};

// The longest first.
std::vector<Calls> CallsOf(const Row& row, const FamilyInfo& family) {
  std::vector<Calls> all;
  for (std::size_t i = 0; const auto ms = row.Counter(CallCounter(i, "ms")); ++i) {
    all.push_back({family.Counter(CallCounter(i, "ms")).title,
                   row.Counter(CallCounter(i, "count")).value_or(0),
                   row.Counter(CallCounter(i, "bytes")).value_or(0), *ms,
                   row.Counter(CallCounter(i, "trace_ms"))});
  }
  std::ranges::stable_sort(all, std::ranges::greater(), &Calls::ms);
  return all;
}

Table TableOfCalls(const std::vector<Calls>& all, const Row& row) {
  const std::optional<double> left_out = row.Counter(kLeftOutCount);
  double whole_ms = 0;
  std::map<std::string, Calls> totals;
  for (const Calls& calls : all) {
    whole_ms += calls.ms;
    totals.try_emplace(calls.title, Calls{calls.title + ", all sizes"}).first->second.Add(calls);
  }
  Table table{.columns = {{"collective", kLeft},
                          {"calls"},
                          {"bytes in all"},
                          {left_out ? "share of the replayed part" : "share"},
                          {"time"},
                          {"in the trace"}},
              .keys = 1};
  const auto add = [&](const Calls& calls) {
    table.rows.push_back(
        {{calls.title, fmt::format("{:.0f}", calls.count), fmt::format("{:.0f}", calls.bytes),
          whole_ms > 0 ? fmt::format("{:.1f}%", calls.ms / whole_ms * 100) : "",
          FormatSeconds(calls.ms / 1e3),
          calls.trace_ms ? FormatSeconds(*calls.trace_ms / 1e3) : ""}});
  };
  std::ranges::for_each(all, add);
  for (const auto& [title, total] : totals) {
    if (std::ranges::count(all, title, &Calls::title) > 1) add(total);
  }
  if (left_out) {
    table.rows.push_back({{"not replayed", fmt::format("{:.0f}", *left_out), "", "", "",
                           FormatSeconds(row.Counter(kLeftOutTraceMs).value_or(0) / 1e3)}});
  }
  return table;
}

}  // namespace

Blocks CallsTables(FamilyRows input) {
  Blocks blocks;
  for (Row& row : input.rows) {
    const std::vector<Calls> calls = CallsOf(row, input.family);
    if (calls.empty()) continue;
    blocks.insert(blocks.end(),
                  {Heading{Join(row.name.variants(), "/")}, TableOfCalls(calls, row)});
    for (const char* shown : {kLeftOutCount, kLeftOutTraceMs}) row.counters.erase(shown);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      for (const std::string_view metric : kCallMetrics) row.counters.erase(CallCounter(i, metric));
    }
  }
  blocks.insert(blocks.begin(), SweepTable(input));
  return blocks;
}

}  // namespace rankbench
