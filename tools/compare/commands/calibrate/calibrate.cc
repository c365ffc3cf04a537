#include "rankbench/tools/compare/commands/calibrate/calibrate.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/commands/calibrate/calibration.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/load.h"
#include "rankbench/tools/compare/write/json.h"

namespace rankbench::compare {
namespace {

Document ReportCalibration(const Calibration& calibration) {
  const CalibrationOptions& options = calibration.options;
  const auto percent = [](double share) { return Format("{:.1f}%", share * 100); };
  Table table{.columns = {{"sides ran", kLeft},
                          {"exit 1"},
                          {"exit 3"},
                          {"inconclusive"},
                          {"finds +5%"},
                          {"+10%"},
                          {"+20%"},
                          {"resolves"}}};
  for (const Schedule& schedule : calibration.schedules) {
    std::vector<std::string> cells = {std::string(schedule.name), percent(schedule.false_alarms),
                                      percent(schedule.undecided), percent(schedule.inconclusive)};
    for (const double planted : {0.05, 0.1, 0.2}) {
      cells.push_back(percent(schedule.found.at(std::ranges::find(kPlantedChanges, planted) -
                                                kPlantedChanges.begin())));
    }
    const std::optional<double> resolution = schedule.Resolution();
    cells.push_back(resolution ? '+' + FormatShare(*resolution)
                               : "over +" + FormatShare(kPlantedChanges.back()));
    table.rows.push_back({std::move(cells)});
  }
  return {
      .title = Format("Calibration on {} of {}", Count(calibration.launches, "launch"),
                      Count(calibration.benchmarks, "benchmark")),
      .sections = {
          {"",
           {ListOf({Format("noise between launches: {} in the median benchmark, {} in {}",
                           percent(calibration.median_noise), percent(calibration.worst_noise),
                           calibration.worst_name)})}},
          {Format("With {} a side and a threshold of {}, over {}",
                  Count(options.launches, "launch"), FormatShare(options.threshold),
                  Count(options.draws, "draw")),
           {std::move(table)}},
          {"Notes",
           {ListOf(
               {"Exit 1 is a false alarm, and exit 3 is UNDECIDED: each is a share of the "
                "comparisons of unchanged launches. Inconclusive is a share of their benchmarks.",
                "To find a change is to report it when one benchmark, chosen at random, is slowed "
                "by that much.",
                "The machine resolves the smallest change that is found nine times in ten.",
                "The draws share launches, so a short recording gives only a rough figure."})}}}};
}

std::string WriteJson(const Calibration& calibration) {
  const Json::Object head = {{"launches", calibration.launches},
                             {"benchmarks", calibration.benchmarks},
                             {"launches_a_side", calibration.options.launches},
                             {"draws", calibration.options.draws},
                             {"threshold", calibration.options.threshold},
                             {"median_noise", calibration.median_noise},
                             {"worst_noise", calibration.worst_noise},
                             {"planted_changes", ArrayOf(kPlantedChanges, std::identity())}};
  return WriteJsonReport(head, "schedules", [&](const auto& add) {
    for (const Schedule& schedule : calibration.schedules) {
      add({{"name", schedule.name},
           {"false_alarms", schedule.false_alarms},
           {"undecided", schedule.undecided},
           {"inconclusive", schedule.inconclusive},
           {"found", ArrayOf(schedule.found, std::identity())},
           {"resolution", schedule.Resolution()}});
    }
  });
}

class CalibrateCommand : public Command {
 public:
  CalibrateCommand()
      : Command(
            {.name = "calibrate",
             .summary = "Measure false alarms and the smallest change found, on your own launches",
             .formats = DocumentFormats({OutputFormat::kJson}),
             .threshold = FormatShare(kDefaultThreshold)}) {
    AddInput("DIR", "", path_, "Launches of one unchanged program");
    AddNumber("--launches", calibration_.launches, 2, 10'000, "Launches a side (5)");
    AddNumber("--draws", calibration_.draws, 1, 1'000'000, "Comparisons to try (1000)");
    AddNumber("--seed", calibration_.seed, 0, std::numeric_limits<int>::max(), "Of the draws (1)");
  }

 private:
  int Run(Warnings& warnings) override {
    std::vector<Launch> launches = LoadLaunches(path_, read(), warnings);
    SortByDate(launches, warnings);
    if (const auto mismatch = FindMismatch(PointersTo(launches))) {
      throw InputError("the launches measured different things: " + *mismatch);
    }
    Recording recording;
    std::size_t partial = 0;
    for (const Track& track : Align(PointersTo(launches))) {
      const bool is_reference = launches.front().IsReference(track.name);
      if (!(is_reference || gate().filter.Admits(track.name.text())) || HasNoWork(track.results)) {
        continue;
      }
      const std::string judged = PolicyOf(track, {}).counter;
      if (Present(Logarithms(track.results, judged)).size() < launches.size()) {
        ++partial;
        continue;
      }
      (is_reference ? recording.references : recording.benchmarks).push_back(track);
    }
    if (partial > 0) {
      warnings.push_back(
          Format("left out {} without a time in every launch", Count(partial, "benchmark")));
    }
    calibration_.threshold = gate().defaults.threshold;
    const Calibration calibration = Calibrate(recording, calibration_);
    Write({.document = [&](Medium) { return ReportCalibration(calibration); },
           .json = [&] { return WriteJson(calibration); }});
    return kExitOk;
  }

  std::string path_;
  CalibrationOptions calibration_;
};

}  // namespace

std::unique_ptr<Command> MakeCalibrateCommand() { return std::make_unique<CalibrateCommand>(); }

}  // namespace rankbench::compare
