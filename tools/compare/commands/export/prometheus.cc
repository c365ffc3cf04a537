#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/common/result/call_counter.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/commands/export/formats.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

struct BaseUnit {
  std::string_view unit;
  std::string_view ending;  // Of the names of counters in that unit.
  std::string_view base;
  double factor;
};
constexpr auto kBaseUnits =
    std::to_array<BaseUnit>({{"GB/s", "GBps", "bytes_per_second", 1e9},
                             {"TFLOP/s", "tflops", "flops_per_second", 1e12},
                             {"ms", "ms", "seconds", 1e-3},
                             {"us", "us", "seconds", 1e-6},
                             {"ns", "ns", "seconds", 1e-9}});

// Prometheus gives these labels a meaning of its own.
constexpr auto kReservedLabels =
    std::to_array<std::string_view>({"job", "instance", "le", "quantile"});

// Prometheus keeps names that end in these words for metrics that are not gauges.
constexpr auto kReservedEndings =
    std::to_array<std::string_view>({"count", "sum", "bucket", "total"});

// "env.NCCL_ALGO" becomes "env_nccl_algo".
std::string SnakeCase(std::string_view text) {
  std::string name;
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) {
      name += static_cast<char>(std::tolower(c));
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

// With a backslash before each of the characters `special`.
std::string Backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : EscapeTerminal(text)) {
    if (Contains(special, {&c, 1})) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

class MetricLabels {
 public:
  // An empty value is no label. A name that is taken or not allowed gets "key_" before it.
  MetricLabels& Add(std::string_view key, std::string_view value) {
    std::string name = SnakeCase(key);
    while (name.empty() || IsDigit(name.front()) || std::ranges::count(kReservedLabels, name) > 0 ||
           values_.contains(name)) {
      name.insert(0, "key_");
    }
    values_.emplace(std::move(name), value);
    return *this;
  }

  std::string Write() const {
    std::vector<std::string> pairs;
    for (const auto& [name, value] : values_) {
      if (!value.empty()) pairs.push_back(Format("{}=\"{}\"", name, Backslashed(value, "\\\"")));
    }
    return pairs.empty() ? "" : '{' + Join(pairs, ",") + '}';
  }

 private:
  std::map<std::string, std::string> values_;
};

// The format wants the samples of one metric together, and no two with the same labels.
class Gauges {
 public:
  // False, and nothing is added, if the metric has a sample with these labels.
  bool Add(std::string_view name, const std::string& help, const MetricLabels& labels,
           double value) {
    Gauge& gauge = gauges_.try_emplace("rankbench_" + SnakeCase(name), Gauge{help}).first->second;
    return gauge.samples.try_emplace(labels.Write(), value).second;
  }

  std::string Write() const {
    std::string text;
    for (const auto& [name, gauge] : gauges_) {
      text += Format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, Backslashed(gauge.help, "\\"));
      for (const auto& [labels, value] : gauge.samples) {
        text += Format("{}{} {:.15g}\n", name, labels, value);
      }
    }
    return text;
  }

 private:
  struct Gauge {
    std::string help;
    std::map<std::string, double> samples;
  };

  std::map<std::string, Gauge> gauges_;
};

// The part of a row that a counter is about: a rank, a group, a pair, or one kind of call.
std::optional<PartCounter> PartOf(const std::string& counter, const FamilyInfo& family) {
  if (family.table != TableLayout::kCalls) return PartCounter::Parse(counter);
  for (int i = 0; std::cmp_less(i, family.counters.size()); ++i) {
    for (const std::string_view metric : kCallMetrics) {
      if (counter == CallCounter(i, metric)) return PartCounter{"call", {i}, std::string(metric)};
    }
  }
  return PartCounter::Parse(counter);
}

// "busbw_GBps" becomes busbw_bytes_per_second, and "rank3_compute_ms" becomes
// rank_compute_seconds{rank="3"}.
bool AddCounterGauge(const FamilyInfo& family, const std::string& counter, double value,
                     MetricLabels labels, Gauges& gauges) {
  const auto part = PartOf(counter, family);
  std::string name = part ? part->kind + '_' + part->metric : counter;
  const std::string help = Format("The counter {} of a benchmark.", name);
  if (part) {
    std::vector<std::string> ids;
    for (const int id : part->ids) ids.push_back(std::to_string(id));
    labels.Add(part->kind, Join(ids, "-"));
    if (part->kind == "call") {
      labels.Add("collective", family.Counter(CallCounter(part->ids.front(), "ms")).title);
    }
  }
  const std::string unit = family.Counter(part ? part->metric : counter).unit;
  const std::size_t last_word = name.rfind('_') + 1;
  const auto* base = std::ranges::find_if(kBaseUnits, [&](const BaseUnit& known) {
    return unit.empty() ? name.substr(last_word) == known.ending : unit == known.unit;
  });
  if (base != kBaseUnits.end()) {
    if (name.substr(last_word) == base->ending) name.resize(last_word);
    name += Format("_{}", base->base);
    value *= base->factor;
  } else if (std::ranges::count(kReservedEndings, SnakeCase(name.substr(last_word))) > 0) {
    name += "_value";
  }
  return !std::isfinite(value) || gauges.Add(name, help, labels, value);
}

void AddBenchmarkGauges(const Launch& launch, const Row& result, MetricLabels labels,
                        Gauges& gauges, Warnings& warnings) {
  const Name& name = result.name;
  labels.Add("name", result.name.text()).Add("family", name.family());
  labels.Add("variant", Join(name.variants(), "/"));
  for (const auto& [axis, value] : name.parameters()) labels.Add(axis, value);
  gauges.Add("benchmark_failed", "1 if a benchmark failed or gave wrong data.", labels,
             result.status == Status::kFailed ? 1 : 0);
  gauges.Add("benchmark_skipped", "1 if a benchmark was skipped.", labels,
             result.status == Status::kSkipped ? 1 : 0);
  if (result.status != Status::kMeasured) return;
  gauges.Add("benchmark_seconds", "The time of one operation or step, as a median of repetitions.",
             labels, result.seconds);
  const FamilyInfo family = launch.Describe(name.family());
  for (const auto& [counter, value] : result.counters) {
    if (const auto axis = name.Number(counter); axis && static_cast<double>(*axis) == value) {
      continue;
    }
    if (!AddCounterGauge(family, counter, value, labels, gauges)) {
      warnings.push_back(
          Format("left out the counter {}, since another has the same metric", Excerpt(counter)));
    }
  }
}

}  // namespace

std::string WritePrometheus(const std::vector<Launch>& launches,
                            const std::vector<std::string>& more_context, Warnings& warnings) {
  std::map<std::string, const Launch*> newest;
  for (const Launch& launch : launches) newest[HostOf(launch)] = &launch;
  Gauges gauges;
  for (const auto& [host, launch] : newest) {
    MetricLabels labels;
    labels.Add("host_names", host);
    gauges.Add("run_timestamp_seconds", "When the newest run began.", labels, *launch->date);
    gauges.Add("run_complete", "0 if the newest run crashed or was cut short.", labels,
               launch->incomplete.empty() ? 1 : 0);
    gauges.Add("run_findings", "How many findings the newest run has, such as a throttled GPU.",
               labels, static_cast<double>(launch->findings.size()));
    MetricLabels context = labels;
    for (const auto key : kExportedContext) context.Add(key, ValueOf(launch->context, key));
    for (const std::string& key : more_context) context.Add(key, ValueOf(launch->context, key));
    gauges.Add("run_info", "The context of the newest run.", context, 1);

    labels.Add("backend", ValueOf(launch->context, "backend"));
    for (const Row& result : launch->rows) {
      AddBenchmarkGauges(*launch, result, labels, gauges, warnings);
    }
  }
  return gauges.Write();
}

}  // namespace rankbench::compare
