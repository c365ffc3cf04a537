#include "rankbench/common/result/json_writer.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "rankbench/common/result/table_json.h"

namespace rankbench {
namespace {

using Json = nlohmann::ordered_json;

// `value` as it stands `depth` levels down in the file. Bytes that are not UTF-8 become U+FFFD.
std::string Dump(const Json& value, std::size_t depth) {
  std::string text;
  for (const char c : value.dump(2, ' ', false, Json::error_handler_t::replace)) {
    text += c;
    if (c == '\n') text.append(2 * depth, ' ');
  }
  return text;
}

// Scripts take counters such as "ranks" and "bytes" for integers.
Json NumberOf(double value) {
  const bool whole = std::abs(value) < 0x1p53 && value == std::trunc(value);
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json ContextOf(const Launch& file) {
  Json context = Json::parse(file.library_context);
  context["rankbench_schema"] = "1";
  context["rankbench_complete"] = file.incomplete.empty() ? "true" : "false";
  for (const auto& [key, value] : file.context) context.emplace(key, value);
  return context;
}

// A counter cannot replace one of the entry's own keys, nor be NaN.
void AddCounters(const Counters& counters, Json& entry) {
  const Json own = entry;
  // Adding by key would search all keys each time, and a large job has thousands.
  auto& members = entry.get_ref<Json::object_t&>();
  members.reserve(members.size() + counters.size());
  for (const auto& [name, value] : counters) {
    if (std::isfinite(value) && !own.contains(name)) members.emplace_back(name, NumberOf(value));
  }
}

std::string WriteEntry(const Result& result, const Record& record, TimeUnit unit) {
  const bool measured = result.status == Status::kMeasured;
  Json entry = {{"name", result.NameOf(record)},
                {"family_index", result.index},
                {"per_family_instance_index", 0},
                {"run_name", result.name.text()},
                {"run_type", record.aggregate.empty() ? "iteration" : "aggregate"},
                {"repetitions", std::max(result.planned_repetitions, result.repetitions.size())}};
  if (record.aggregate.empty()) {
    entry["repetition_index"] = measured ? &record - result.repetitions.data() : 0;
  } else {
    entry["aggregate_name"] = record.aggregate;
    entry["aggregate_unit"] = record.is_ratio() ? "percentage" : "time";
  }
  if (!measured) {
    const bool skipped = result.status == Status::kSkipped;
    entry[skipped ? "skipped" : "error_occurred"] = true;
    entry[skipped ? "skip_message" : "error_message"] = result.note;
  }
  const double scale = record.is_ratio() ? 1 : unit.per_second;
  entry["threads"] = 1;
  entry["iterations"] = record.iterations;
  entry["real_time"] = NumberOf(record.seconds * scale);
  entry["cpu_time"] = NumberOf(record.cpu_seconds * scale);
  entry["time_unit"] = unit.name;
  if (measured && !result.note.empty()) entry["label"] = result.note;
  AddCounters(record.counters, entry);
  return "\n    " + Dump(entry, 2);
}

Json DescriptionOf(const FamilyInfo& family) {
  Json counters = Json::object();
  for (const CounterInfo& counter : family.counters) {
    counters[counter.name] = {{"title", family.Counter(counter.name).title},
                              {"unit", counter.unit},
                              {"better", kBetterNames.at(static_cast<std::size_t>(counter.better))},
                              {"headline", counter.headline}};
    if (counter.whole) counters[counter.name]["whole"] = true;
    if (counter.directed) counters[counter.name]["directed"] = true;
    for (const Limit& limit : counter.limits) {
      counters[counter.name]["limits"].push_back(
          {{"line_rate", kLineRateKeys.at(static_cast<std::size_t>(limit.rate))},
           {"variant", limit.variant},
           {"factor", NumberOf(limit.factor)},
           {"healthy", NumberOf(limit.healthy)}});
    }
  }
  Json description = {{"table", kTableLayoutNames.at(static_cast<std::size_t>(family.table))},
                      {"reference", family.reference},
                      {"judged", family.judged},
                      {"counters", std::move(counters)}};
  if (family.least_threshold > 0) description["least_threshold"] = family.least_threshold;
  if (!family.layout.mode.empty()) description["layout"] = nlohmann::json(family.layout);
  return description;
}

// The library writes NaN as null.
Json CourseOf(const Timeline& timeline) {
  Json course = {{"seconds", timeline.seconds}, {"series", Json::array()}};
  for (const Timeline::Series& series : timeline.series) {
    course["series"].push_back({{"name", series.name},
                                {"unit", series.unit},
                                {"benchmark", series.is_benchmark},
                                {"values", series.values}});
  }
  return course;
}

// The members that follow "benchmarks".
Json ClosingOf(const Launch& file) {
  Json closing = {{"findings", Json::array()},
                  {"finding_details", Json::array()},
                  {"families", Json::object()}};
  for (const Finding& finding : file.findings) {
    closing["findings"].push_back(finding.text);
    closing["finding_details"].push_back(
        {{"kind", finding.kind},
         {"host", finding.host.empty() ? Json() : Json(finding.host)},
         {"rank", finding.rank ? Json(*finding.rank) : Json()},
         {"text", finding.text}});
  }
  for (const auto& [name, family] : file.families) {
    closing["families"][name] = DescriptionOf(family);
  }
  if (!file.timeline.seconds.empty()) closing["timeline"] = CourseOf(file.timeline);
  return closing;
}

}  // namespace

OpenText WriteJson(const Launch& file, TimeUnit unit, bool aggregates_only) {
  std::string entries;
  const auto add = [&](const Result& result, const Record& record) {
    entries.append(entries.empty() ? "" : ",").append(WriteEntry(result, record, unit));
  };
  for (const Result& result : file.results) {
    if (result.status != Status::kMeasured) add(result, {});
    for (const Record* record : result.Records(aggregates_only)) add(result, *record);
  }
  return {"{\n  \"context\": " + Dump(ContextOf(file), 1) + ",\n  \"benchmarks\": [" + entries,
          "\n  ]," + Dump(ClosingOf(file), 0).substr(1) + '\n'};
}

std::string WriteFurtherJsonEntry(const Result& result, const Record& record, TimeUnit unit) {
  return ',' + WriteEntry(result, record, unit);
}

bool HasContextKey(const Launch& file, const std::string& key) {
  return ContextOf(file).contains(key);
}

}  // namespace rankbench
