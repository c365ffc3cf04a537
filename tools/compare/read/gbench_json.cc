#include "rankbench/tools/compare/read/gbench_json.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/descriptions.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kMaxNameBytes = 64 * kKiB;

enum Field {
  kName,
  kFamilyIndex,
  kInstanceIndex,
  kRunName,
  kRunType,
  kRepetitions,
  kRepetitionIndex,
  kThreads,
  kIterations,
  kReal,
  kCpu,
  kTimeUnit,
  kAggregateName,
  kAggregateUnit,
  kErrorOccurred,
  kErrorMessage,
  kSkipped,
  kSkipMessage,
  kLabel,
  kBigO,
  kRms,
};

// In the order of Field.
constexpr auto kKeys = std::to_array<std::string_view>({"name",
                                                        "family_index",
                                                        "per_family_instance_index",
                                                        "run_name",
                                                        "run_type",
                                                        "repetitions",
                                                        "repetition_index",
                                                        "threads",
                                                        "iterations",
                                                        "real_time",
                                                        "cpu_time",
                                                        "time_unit",
                                                        "aggregate_name",
                                                        "aggregate_unit",
                                                        "error_occurred",
                                                        "error_message",
                                                        "skipped",
                                                        "skip_message",
                                                        "label",
                                                        "big_o",
                                                        "rms"});

// A row's members, sorted into the library's own and the counters.
class Fields {
 public:
  explicit Fields(const JsonRow& row) {
    for (const auto& member : row) {
      const auto field = static_cast<Field>(std::ranges::find(kKeys, member.first) - kKeys.begin());
      if (field >= kKeys.size() || (field == kRms && Has(kIterations))) {
        counters_.push_back(&member);
      } else if (!Has(field)) {  // A counter may repeat a key.
        values_[field] = &member.second;
      }
    }
  }

  bool Has(Field field) const { return values_[field] != nullptr; }
  const JsonValue& operator[](Field field) const { return Has(field) ? *values_[field] : null_; }
  const auto& counters() const { return counters_; }

 private:
  std::array<const JsonValue*, kKeys.size()> values_{};
  std::vector<const JsonRow::value_type*> counters_;
  JsonValue null_;
};

double SecondsPerUnit(std::string_view unit) {
  const auto* known = std::ranges::find(kTimeUnits, unit, &TimeUnit::name);
  if (known != kTimeUnits.end()) return 1 / known->per_second;
  throw InputError(Format("'{}' is not a time unit of Google Benchmark", Excerpt(unit)));
}

bool IsBenchmark(const Fields& fields) {
  const auto has = [&](Field field) { return fields.Has(field); };
  const bool is_fit = !has(kReal) && (has(kBigO) || has(kRms));
  return fields[kName].is_string() && !is_fit &&
         std::ranges::any_of(
             std::array{kRunType, kIterations, kReal, kCpu, kErrorOccurred, kSkipped}, has);
}

void AddCounters(const Fields& fields, const ReadOptions& options, JsonEntry& entry) {
  const auto is_named = [&](std::string_view counter) {
    return std::ranges::count(options.counters, counter) > 0;
  };
  for (const auto* counter : fields.counters()) {
    const auto& [name, value] = *counter;
    if (std::isnan(NumberOf(value))) continue;
    // Only the end of the file says which of the others are needed.
    if (options.all_counters || !PartCounter::Parse(name) || is_named(name)) {
      entry.counters.emplace(name, NumberOf(value));
    }
  }
  if (is_named(kCpuTime) && !std::isnan(entry.cpu_seconds)) {
    entry.counters.emplace(kCpuTime, entry.cpu_seconds);
  }
}

// "L1 Data 32 KiB, L2 Unified 1 MiB", which tells CPUs apart where a file names no model.
std::string DescribeCaches(const JsonValue& caches) {
  std::vector<std::string> parts;
  for (const JsonValue& cache : caches) {
    const auto bytes = BytesOf(Member(cache, "size"));
    parts.push_back(Format("L{} {} {}", TextOf(Member(cache, "level")),
                           TextOf(Member(cache, "type")), FormatBytes(bytes.value_or(0))));
  }
  return Join(parts, ", ");
}

Context ReadContext(const JsonValue& json) {
  Context context;
  if (!json.is_object()) return context;
  for (const auto& [key, value] : json.items()) {
    if (key == "caches" && value.is_array() && !value.empty()) {
      context.emplace(key, DescribeCaches(value));
    } else if (value.is_primitive() && !value.is_null()) {
      context.emplace(key, TextOf(value));
    }
  }
  return context;
}

}  // namespace

void ReadGoogleBenchmark(const JsonValue& document, Launch& file) {
  const JsonValue& context = Member(document, "context");
  if (file.context.empty()) file.context = ReadContext(context);
  if (file.incomplete.empty() && TextOf(Member(context, "rankbench_complete")) == "false") {
    file.incomplete = kUnfinished;
  }
  std::ranges::move(ReadFindings(document), std::back_inserter(file.findings));
  file.families.merge(ReadFamilies(Member(document, "families")));
  file.timeline = ReadTimeline(Member(document, "timeline"));
}

std::optional<JsonEntry> ReadGoogleBenchmarkRow(const JsonRow& row, const ReadOptions& options) {
  const Fields fields(row);
  if (!IsBenchmark(fields)) return std::nullopt;
  JsonEntry entry;
  entry.name = TextOf(fields[kName]);
  if (entry.name.size() > kMaxNameBytes) {
    throw InputError(Format("a name is longer than the limit of {}", FormatBytes(kMaxNameBytes)));
  }
  if (fields.Has(kRunType)) {
    entry.type = TextOf(fields[kRunType]) == "aggregate" ? JsonEntry::Type::kAggregate
                                                         : JsonEntry::Type::kIteration;
  }
  entry.aggregate = TextOf(fields[kAggregateName]);
  if (TextOf(fields[kErrorOccurred]) == "true") {
    entry.status = Status::kFailed;
    entry.note = TextOf(fields[kErrorMessage]);
  } else if (TextOf(fields[kSkipped]) == "true") {
    entry.status = Status::kSkipped;
    entry.note = TextOf(fields[kSkipMessage]);
  } else {
    entry.note = TextOf(fields[kLabel]);
  }
  if (const std::string unit = TextOf(fields[kTimeUnit]); !unit.empty()) {
    entry.seconds_per_unit = SecondsPerUnit(unit);
  } else if (entry.status == Status::kMeasured && fields.Has(kReal)) {
    // Google Benchmark wrote nanoseconds until it had time_unit, which is older than run_type.
    if (fields.Has(kTimeUnit) || fields.Has(kRunType)) {
      throw InputError(Format("'{}' has no time_unit", Excerpt(entry.name)));
    }
    entry.lacks_unit = true;
  }
  entry.seconds = NumberOf(fields[kReal]) * entry.seconds_per_unit;
  entry.cpu_seconds = NumberOf(fields[kCpu]) * entry.seconds_per_unit;
  entry.repetitions = IntegerOf(fields[kRepetitions], -1);
  entry.repetition_index = IntegerOf(fields[kRepetitionIndex], -1);
  entry.family_index = IntegerOf(fields[kFamilyIndex], -1);
  entry.instance_index = IntegerOf(fields[kInstanceIndex], -1);
  AddCounters(fields, options, entry);
  entry.threaded = fields.Has(kThreads)
                       ? IntegerOf(fields[kThreads], 1) > 1
                       : Contains(entry.name, "/threads:") && !entry.name.ends_with("/threads:1");
  return entry;
}

}  // namespace rankbench::compare
