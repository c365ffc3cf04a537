#include "rankbench/tools/compare/cli/commands.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/result/json_writer.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/tools/compare/commands/ab/ab.h"
#include "rankbench/tools/compare/commands/calibrate/calibrate.h"
#include "rankbench/tools/compare/commands/check/report.h"
#include "rankbench/tools/compare/commands/compare/json.h"
#include "rankbench/tools/compare/commands/compare/junit.h"
#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/commands/export/export.h"
#include "rankbench/tools/compare/commands/history/breakdown_report.h"
#include "rankbench/tools/compare/commands/history/report.h"
#include "rankbench/tools/compare/commands/show/report.h"
#include "rankbench/tools/compare/commands/sweep/report.h"
#include "rankbench/tools/compare/commands/sweep/sweep.h"
#include "rankbench/tools/compare/launch/recorder.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"
#include "rankbench/tools/compare/write/output.h"

namespace rankbench::compare {
namespace {

NameStyle StyleOf(const Options& options) {
  return options.full_names ? NameStyle::kFull : NameStyle::kShort;
}

int Report(const Comparison& comparison, const Options& options) {
  WriteOutputs(options.outputs, {.document =
                                     [&](Medium medium) {
                                       return ReportComparison(comparison, medium, options.all_rows,
                                                               StyleOf(options));
                                     },
                                 .json = [&] { return WriteJson(comparison); },
                                 .junit = [&] { return WriteJunit(comparison); }});
  return comparison.Passes() ? kExitOk : kExitFailed;
}

int Report(const Tuning& tuning, const Options& options) {
  WriteOutputs(options.outputs,
               {.document = [&](Medium) { return ReportTuning(tuning, StyleOf(options)); },
                .json = [&] { return WriteJson(tuning); }});
  return tuning.Ranges().empty() ? kExitFailed : kExitOk;
}

void ApplyPatterns(const Options& options, Sides& sides) {
  const std::string both =
      Format("[{} vs. {}]", options.baseline_pattern, options.contender_pattern);
  const Pattern baseline(options.baseline_pattern);
  SelectAndRename(sides.baseline, baseline, both);
  SelectAndRename(sides.noise, baseline, both);
  SelectAndRename(sides.contender, Pattern(options.contender_pattern), both);
  sides.baseline_label += ", " + options.baseline_pattern;
  sides.contender_label += ", " + options.contender_pattern;
}

int RunComparison(Options& options, Warnings& warnings) {
  const bool one_result = options.command == Command::kFilters;
  Sides sides{.baseline_label = options.baseline,
              .contender_label = one_result ? options.baseline : options.contender};
  sides.baseline = LoadLaunches(options.baseline, options.read, warnings);
  sides.contender =
      one_result ? sides.baseline : LoadLaunches(options.contender, options.read, warnings);
  sides.baseline_crashes = CrashesIn(options.baseline);
  sides.contender_crashes = CrashesIn(options.contender);
  if (!options.noise.empty()) {
    sides.noise = LoadLaunches(options.noise, options.read, warnings);
    if (sides.noise.size() < 2) {
      throw InputError(
          Format("--noise needs a folder of several launches, and {} holds one", options.noise));
    }
  }
  if (options.command != Command::kBenchmarks) ApplyPatterns(options, sides);
  if (one_result) {
    // Within one result, a benchmark without a counterpart has not gone missing.
    options.gate.defaults.may_be_absent = true;
    options.gate.design = Design{.separation = 0};
  }
  return Report(Compare(std::move(sides), options.gate, warnings), options);
}

int RunCalibration(const Options& options, Warnings& warnings) {
  std::vector<Launch> launches = LoadLaunches(options.baseline, options.read, warnings);
  SortByDate(launches, warnings);
  if (const auto mismatch = FindMismatch(PointersTo(launches))) {
    throw InputError("the launches measured different things: " + *mismatch);
  }
  Recording recording;
  std::size_t partial = 0;
  for (const Track& track : Align(PointersTo(launches))) {
    const bool is_reference = launches.front().IsReference(track.parts);
    if (!(is_reference || options.gate.filter.Admits(track.name)) || HasNoWork(track.results)) {
      continue;
    }
    std::vector<double> times = Present(Logarithms(track.results));
    partial += times.size() < launches.size() ? 1 : 0;
    if (times.size() < launches.size()) continue;
    if (is_reference) {
      recording.references.push_back({std::move(times), track.results.front()->spread});
    } else {
      recording.logarithms.push_back(std::move(times));
      recording.names.push_back(track.parts);
    }
  }
  if (partial > 0) {
    warnings.push_back(
        Format("left out {} without a time in every launch", Count(partial, "benchmark")));
  }
  const Calibration calibration = Calibrate(recording, options.calibration);
  WriteOutputs(options.outputs, {.document = [&](Medium) { return ReportCalibration(calibration); },
                                 .json = [&] { return WriteJson(calibration); }});
  return kExitOk;
}

int RunShow(Options& options, Warnings& warnings) {
  options.read.all_counters = true;
  std::vector<Launch> launches = LoadLaunches(options.baseline, options.read, warnings);
  if (launches.size() > 1) {
    throw InputError(Format("{} holds {}. show takes one, and history many", options.baseline,
                            Count(launches.size(), "launch")));
  }
  Launch& launch = launches.front();
  std::erase_if(launch.rows,
                [&](const Row& result) { return !options.gate.filter.Admits(result.name.text()); });
  if (launch.rows.empty()) throw InputError("--filter matches no benchmark");
  WriteOutputs(options.outputs, {.document = [&](Medium medium) {
                 return ReportLaunch(launch, medium, options.all_rows);
               }});
  return kExitOk;
}

int RunHistory(const Options& options, Warnings& warnings) {
  std::vector<Launch> launches = LoadArchive(options.baseline, options.read, warnings);
  if (UseRankMeansIfMixed({&launches})) {
    warnings.emplace_back("some runs are of nccl-tests, so all times are means over ranks");
  }
  const std::vector<Series> all = SplitIntoSeries(launches, options.history);
  const Notices notices = NoticesOf(launches);
  if (options.history.by.empty()) {
    std::vector<Timeline> timelines;
    timelines.reserve(all.size());
    for (const Series& series : all) timelines.emplace_back(series, options.history.threshold);
    WriteOutputs(options.outputs, {.document =
                                       [&](Medium medium) {
                                         return ReportHistory(timelines, notices, medium,
                                                              StyleOf(options));
                                       },
                                   .json = [&] { return WriteJson(timelines, notices); }});
  } else {
    std::vector<Breakdown> breakdowns;
    breakdowns.reserve(all.size());
    for (const Series& series : all) breakdowns.push_back(BreakDown(series, options.history));
    WriteOutputs(options.outputs, {.document =
                                       [&](Medium medium) {
                                         return ReportBreakdowns(breakdowns, notices, medium,
                                                                 StyleOf(options));
                                       },
                                   .json = [&] { return WriteJson(breakdowns, notices); }});
  }
  return kExitOk;
}

int RunCheck(Options& options, Warnings& warnings) {
  options.read.all_counters = true;  // A file says only at its end which of them have limits.
  std::vector<std::string> unusable;
  const std::vector<Launch> launches = LoadFleet(options.fleet, options.read, unusable, warnings);
  FleetHealth fleet = CheckFleet(launches, options.gate, warnings);
  fleet.unusable_files = std::move(unusable);
  WriteOutputs(
      options.outputs,
      {.document = [&](Medium medium) { return ReportHealth(fleet, medium, options.all_rows); },
       .json = [&] { return WriteJson(fleet); },
       .junit = [&] { return WriteJunit(fleet); },
       .host_list = [&] { return WriteHostList(fleet); }});
  return fleet.Passes() ? kExitOk : kExitFailed;
}

void SelectForExport(const Options& options, std::vector<Launch>& launches, Warnings& warnings) {
  std::size_t before = 0;
  std::size_t after = 0;
  for (Launch& launch : launches) {
    if (!launch.incomplete.empty()) warnings.push_back(launch.path + ": " + launch.incomplete);
    before += launch.rows.size();
    std::erase_if(launch.rows, [&](const Row& result) {
      return !options.gate.filter.Admits(result.name.text());
    });
    after += launch.rows.size();
    if (options.all_rows) continue;
    for (Row& result : launch.rows) {
      std::erase_if(result.counters, [](const auto& counter) {
        return PartCounter::Parse(counter.first).has_value();
      });
    }
  }
  if (before > 0 && after == 0) throw InputError("--filter matches no benchmark");
  for (const std::string& key : options.exported_context) {
    if (std::ranges::none_of(launches,
                             [&](const Launch& run) { return run.context.contains(key); })) {
      warnings.push_back(Format("no run has the context key '{}'", key));
    }
  }
}

int RunExport(Options& options, Warnings& warnings) {
  options.read.all_counters = true;
  std::vector<std::string> unusable;  // Each has its warning.
  std::vector<Launch> launches = LoadFleet(options.fleet, options.read, unusable, warnings);
  SortByDate(launches, warnings);
  SelectForExport(options, launches, warnings);
  const std::vector<std::string>& keys = options.exported_context;
  WriteOutputs(options.outputs,
               {.csv = [&] { return WriteTidyCsv(launches, keys); },
                .prometheus = [&] { return WritePrometheus(launches, keys, warnings); }});
  return kExitOk;
}

int RunConvert(const Options& options, Warnings& warnings) {
  Launch file = LoadFile(options.baseline, options.read);
  if (!file.from_nccl_tests) {
    throw InputError(Format("{}: it is Google Benchmark's JSON already", options.baseline));
  }
  if (file.results.empty()) {
    throw InputError(Format("{}: it has no complete row; {}", options.baseline, file.incomplete));
  }
  file.path = options.baseline;
  AddWarnings(file, warnings);
  const auto write = [&] { return rankbench::WriteJson(file, {"us", 1e6}).Whole(); };
  WriteOutputs(options.outputs, {.json = write});
  return kExitOk;
}

}  // namespace

int RunCommand(Options options, Warnings& warnings) {
  CheckOutputs(options);
  switch (options.command) {
    case Command::kAb:
      if (options.ab.commands.size() == 1) {
        return RecordLaunches(options, warnings) ? kExitOk : kExitFailed;
      }
      return Report(RunAb(options, warnings), options);
    case Command::kSweep:
      return Report(RunSweep(options, warnings), options);
    case Command::kCalibrate:
      return RunCalibration(options, warnings);
    case Command::kShow:
      return RunShow(options, warnings);
    case Command::kHistory:
      return RunHistory(options, warnings);
    case Command::kCheck:
      return RunCheck(options, warnings);
    case Command::kExport:
      return RunExport(options, warnings);
    case Command::kConvert:
      return RunConvert(options, warnings);
    default:
      return RunComparison(options, warnings);
  }
}

}  // namespace rankbench::compare
