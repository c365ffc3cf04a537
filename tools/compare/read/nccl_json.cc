#include "rankbench/tools/compare/read/nccl_json.h"

#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

#include "rankbench/common/base/variables.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/nccl_results.h"

namespace rankbench::compare {
namespace {

void ReadConfig(const JsonValue& config, NcclRun& run) {
  for (const JsonValue& device : Member(config, "devices")) {
    run.devices[IntegerOf(Member(device, "rank"), -1)] = {
        .group = IntegerOf(Member(device, "group"), 0),
        .host = TextOf(Member(device, "hostname")),
        .number = TextOf(Member(device, "device")),
        .bus = TextOf(Member(device, "device_hex")),
        .model = TextOf(Member(device, "device_info"))};
  }
  run.iterations = IntegerOf(Member(config, "iterations"), 1);
  run.aggregated = IntegerOf(Member(config, "aggregated_iterations"), 1);
  run.graph = IntegerOf(Member(config, "graph"), 0) > 0;
  run.blocking = TextOf(Member(config, "blocking_collectives")) == "true";
  // A process that drives several GPUs lists only the first.
  const std::int64_t per_process = std::int64_t{IntegerOf(Member(config, "nthreads"), 1)} *
                                   IntegerOf(Member(config, "ngpus"), 1);
  constexpr int kMostPerProcess = 1024;
  if (per_process <= 1 || per_process > kMostPerProcess) return;
  for (const auto& [first, device] : std::map(run.devices)) {
    for (int i = 1; first >= 0 && first % per_process == 0 && first < (1 << 20) && i < per_process;
         ++i) {
      run.devices.try_emplace(
          first + i, NcclDevice{device.group, device.host, Format("{}+{}", device.number, i),
                                device.bus, device.model});
    }
  }
}

// It writes six decimals.
Printed FigureOf(const JsonValue& value, double unit = 1) {
  return {NumberOf(value) * unit, 0.5e-6 * unit};
}

void ReadResult(const JsonValue& result, NcclRun& run) {
  const auto bytes = BytesOf(Member(result, "size"));
  if (!bytes) {
    run.crash = "a result in its JSON has no size";
    return;
  }
  for (const bool in_place : {false, true}) {
    const JsonValue& half = Member(result, in_place ? "in_place" : "out_of_place");
    if (half.empty()) continue;
    run.measurements.push_back({.bytes = *bytes,
                                .type = TextOf(Member(result, "type")),
                                .reduction = TextOf(Member(result, "redop")),
                                .root = IntegerOf(Member(result, "root"), -1),
                                .in_place = in_place,
                                .seconds = FigureOf(Member(half, "time"), 1e-6),
                                .timed_on_cpu = half.contains("cpu_time"),
                                .algbw = FigureOf(Member(half, "alg_bw")),
                                .busbw = FigureOf(Member(half, "bus_bw")),
                                .wrong = std::fmax(NumberOf(Member(half, "nwrong")), 0)});
  }
}

NcclRun ReadRun(const JsonValue& document) {
  NcclRun run;
  if (const JsonValue& args = Member(document, "args"); !args.empty()) {
    run.program = TextOf(args.front());
  }
  if (document.contains("start_time")) run.context["date"] = TextOf(Member(document, "start_time"));
  run.context["nccl_version"] = FormatNcclVersion(IntegerOf(Member(document, "nccl_version"), 0));
  for (const JsonValue& variable : Member(document, "env")) {
    const std::string assignment = TextOf(variable);
    const std::size_t equals = assignment.find('=');
    const std::string name = assignment.substr(0, equals);
    if (equals != std::string::npos && IsRecordedVariable(name)) {
      run.context["env." + name] = assignment.substr(equals + 1);
    }
  }
  ReadConfig(Member(document, "config"), run);
  for (const JsonValue& result : Member(document, "results")) ReadResult(result, run);
  const auto has_failed = [&](const std::string& check) {
    return TextOf(Member(Member(document, check), "okay")) == "false";
  };
  run.has_footer = document.contains("out_of_bounds");
  run.wrong_data = has_failed("out_of_bounds");
  run.too_slow = has_failed("average_bus_bandwidth");
  if (!run.has_footer) run.crash = "its JSON is cut short or damaged";
  return run;
}

}  // namespace

Launch ReadNcclJson(std::span<const JsonValue* const> documents, const std::string& damage,
                    const ReadOptions& options) {
  std::vector<NcclRun> runs;
  for (const JsonValue* document : documents) runs.push_back(ReadRun(*document));
  if (!damage.empty()) runs.back().crash = damage;
  return ToResults(runs, options, {});
}

}  // namespace rankbench::compare
