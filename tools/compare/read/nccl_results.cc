#include "rankbench/tools/compare/read/nccl_results.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/layout.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/nccl_collective.h"

namespace rankbench::compare {
namespace {

// Rounding by more than this share could move a verdict at a threshold of a few percent.
constexpr double kCoarse = 0.005;

std::string_view OurType(std::string_view type) {
  if (type == "float") return "float32";
  if (type == "half") return "float16";
  if (type == "double") return "float64";
  if (type == "int") return "int32";
  return type == "char" ? "int8" : type;
}

Context DescribeDevices(const NcclRun& run) {
  std::vector<std::string> hosts;
  std::set<std::string> places;
  for (const auto& [rank, device] : run.devices) {
    hosts.push_back(device.host);
    places.insert(Format("{} {} {}", device.host, device.number, device.bus));
  }
  const Layout layout(hosts);
  const NcclDevice& first = run.devices.begin()->second;
  Context context = {{"gpu_name", first.model},
                     {"host_name", first.host},
                     {"host_names", Join(layout.host_names(), ",")},
                     {"hosts", std::to_string(layout.hosts())},
                     {"layout", layout.Shape()},
                     {"ranks", std::to_string(layout.ranks())}};
  // Older logs leave out the PCI domain, in which alone the GPUs of some machines differ.
  const bool all_differ = places.size() == hosts.size();
  if (all_differ || Contains(first.bus, ":")) context["gpu_shared"] = all_differ ? "false" : "true";
  return context;
}

// A name holds the number of ranks but not where they are, so such runs would pass for repetitions.
void RefuseMixedLayouts(const std::vector<NcclRun>& runs) {
  std::map<std::size_t, std::string> by_ranks;
  for (const NcclRun& run : runs) {
    if (run.measurements.empty() || !run.ListsAllDevices()) continue;
    const Context devices = DescribeDevices(run);
    const std::string layout =
        devices.at("layout") + (ValueOf(devices, "gpu_shared") == "true" ? " on shared GPUs" : "");
    if (const std::string& first = by_ranks.emplace(run.devices.size(), layout).first->second;
        first != layout) {
      throw InputError(Format("it holds runs of the layouts {} and {}. Give each a file of its own",
                              first, layout));
    }
  }
}

Name NameOf(const NcclRun& run, const NcclCollective& collective,
            const NcclMeasurement& measurement) {
  const auto& [operation, ranks] = collective;
  Name name = Name::Parse(operation->family).Add(OurType(measurement.type));
  if (operation->reduces) name.Add(measurement.reduction);
  name.Add(measurement.in_place ? "in_place" : "out_of_place");
  name.Add(run.blocking ? "isolated" : "pipelined");
  if (run.graph) name.Add("graph");
  if (run.aggregated > 1) name.Add("aggregated", std::to_string(run.aggregated));
  if (run.ListsAllDevices() && std::ssize(run.devices) > ranks) {
    name.Add("groups", std::to_string(std::ssize(run.devices) / ranks));
  }
  if (measurement.root > 0) name.Add("root", std::to_string(measurement.root));
  name.Add("bytes", std::to_string(measurement.bytes)).Add("ranks", std::to_string(ranks));
  return name.Add("manual_time");
}

// Rounding makes a float's error grow with the ranks. Where there is a footer, it is the judge.
bool IsWrong(const NcclRun& run, const NcclCollective& collective,
             const NcclMeasurement& measurement) {
  if (measurement.in_place && !collective.operation->checked_in_place) return false;
  const bool is_coarse = measurement.type == "half" || measurement.type == "bfloat16";
  const double tolerance = (is_coarse ? 1e-2 : 1e-5) * collective.ranks;
  return measurement.wrong != 0 ||
         (!(measurement.error <= tolerance) && (!run.has_footer || run.wrong_data));
}

// The printed time, unless a bandwidth gives it with more digits. Every version means the same by
// busbw, but on one rank it is 0.
Printed TimeOf(const NcclMeasurement& measurement, double bus_factor) {
  const Printed& bandwidth = bus_factor > 0 ? measurement.busbw : measurement.algbw;
  const double factor = bus_factor > 0 ? bus_factor : 1;
  const double seconds = static_cast<double>(measurement.bytes) * factor / bandwidth.value / 1e9;
  const double rounding = measurement.seconds.RelativeRounding();
  const bool is_finer = rounding > std::max(kCoarse, bandwidth.RelativeRounding()) &&
                        measurement.Yields(bandwidth, factor, 0);
  return measurement.timed_on_cpu || is_finer
             ? Printed{seconds, seconds * bandwidth.RelativeRounding()}
             : measurement.seconds;
}

Record RecordOf(const NcclRun& run, const NcclCollective& collective, std::size_t bytes,
                double seconds) {
  Record record{.iterations = run.iterations,
                .seconds = seconds,
                .cpu_seconds = seconds,
                .counters = {{"bytes", bytes}, {"ranks", collective.ranks}}};
  record.counters.emplace(kRankMeanMs, seconds * 1e3);
  if (collective.ranks > 1) {
    const double algbw = GigabytesPerSecond(bytes, seconds);
    record.counters.emplace(AlgorithmBandwidth().name, algbw);
    record.counters.emplace(BusBandwidth().name, algbw * collective.BusFactor());
  }
  return record;
}

// One result for each half of each row.
void AddRows(const NcclRun& run, const NcclCollective& collective, std::vector<Result>& results) {
  const auto is_wrong = [&](const NcclMeasurement& measurement) {
    return IsWrong(run, collective, measurement);
  };
  const bool all_wrong = run.wrong_data && std::ranges::none_of(run.measurements, is_wrong);
  for (const NcclMeasurement& measurement : run.measurements) {
    if (measurement.bytes == 0) continue;
    const Printed time = TimeOf(measurement, collective.BusFactor());
    Result& result = results.emplace_back(Result{.name = NameOf(run, collective, measurement)});
    const auto reject = [&](Status status, std::string_view why) {
      result.status = status;
      result.note = why;
    };
    if (all_wrong || is_wrong(measurement)) {
      reject(Status::kFailed, "nccl-tests FAILED: wrong data");
    } else if (run.too_slow) {
      reject(Status::kFailed, "nccl-tests FAILED its check of the average bandwidth");
    } else if (measurement.timed_on_cpu && !(time.RelativeRounding() <= kCoarse)) {
      reject(Status::kSkipped,
             "with -C 1 only the bandwidth gives the time, and it has too few digits");
    } else if (!(time.value > 0) || !std::isfinite(time.value)) {
      reject(Status::kFailed, "nccl-tests gives it no time");
    } else {
      result.repetitions = {RecordOf(run, collective, measurement.bytes, time.value)};
    }
  }
}

void AddRun(const NcclRun& run, const ReadOptions& options, Launch& file) {
  const std::string& crash = run.crash.empty() && !run.has_footer ? run.launcher_error : run.crash;
  if (!crash.empty()) {
    file.incomplete = Format("nccl-tests ended early: {}", Excerpt(crash));
  } else if (!run.has_footer) {
    file.warnings.emplace_back(kNoFooter);
  }
  if (run.measurements.empty()) return;
  const NcclCollective collective = Identify(run, options, file.warnings);
  // The run with the most ranks describes the file, whatever the order of the runs.
  Context shape;
  if (run.ListsAllDevices() && std::ssize(run.devices) >= collective.ranks) {
    shape = DescribeDevices(run);
  }
  shape.emplace("ranks", std::to_string(collective.ranks));
  const auto ranks_of = [](const Context& context) {
    return ParseNumber<int>(ValueOf(context, "ranks")).value_or(0);
  };
  if (ranks_of(shape) > ranks_of(file.context)) std::swap(shape, file.context);
  file.context.merge(shape);
  file.context.insert(run.context.begin(), run.context.end());
  AddRows(run, collective, file.results);
}

// A size that a sweep repeats, or a run that a log repeats, is a repetition.
std::vector<Result> JoinRepetitions(const std::vector<Result>& rows) {
  std::unordered_map<std::string_view, std::size_t> indices;
  std::vector<Result> results;
  for (const Result& row : rows) {
    const std::size_t index = indices.try_emplace(row.name.text(), results.size()).first->second;
    if (index == results.size()) results.push_back({row.name, std::ssize(results)});
    Result& result = results[index];
    if (row.status != Status::kMeasured && result.status != Status::kFailed) {
      result = {row.name, result.index, row.status, row.note};
    } else if (result.status == Status::kMeasured) {
      result.repetitions.push_back(row.repetitions.front());
    }
  }
  return results;
}

}  // namespace

Launch ToResults(const std::vector<NcclRun>& runs, const ReadOptions& options, Warnings warnings) {
  Launch file{.from_nccl_tests = true, .warnings = std::move(warnings)};
  file.context = {{"backend", "cuda"}, {"rankbench_schema", "1"}};
  file.context.emplace(kSourceKey, kNcclTests);
  RefuseMixedLayouts(runs);
  for (const NcclRun& run : runs) AddRun(run, options, file);
  file.results = JoinRepetitions(file.results);

  std::set<std::string> said;
  std::erase_if(file.warnings, [&](const std::string& text) { return !said.insert(text).second; });
  const NcclRun& first = runs.front();
  if (file.results.empty() && file.incomplete.empty()) {
    file.warnings.insert(file.warnings.begin(), "this output of nccl-tests has no complete row");
    file.incomplete = Join(std::exchange(file.warnings, {}), "; ");
    if (first.has_footer || !first.ListsAllDevices()) throw NoResult(file.incomplete);
  }
  // A run that crashed or hung before its first row still tells where and when.
  if (file.results.empty() && first.ListsAllDevices()) file.context.merge(DescribeDevices(first));
  file.context.insert(first.context.begin(), first.context.end());
  return file;
}

}  // namespace rankbench::compare
