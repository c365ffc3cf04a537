#include "rankbench/tools/compare/commands/calibrate/calibrate.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

Document ReportCalibration(const Calibration& calibration) {
  const CalibrationOptions& options = calibration.options;
  const auto percent = [](double share) { return Format("{:.1f}%", share * 100); };
  Table table{.columns = {{"sides ran", kLeft},
                          {"false alarms"},
                          {"finds +5%"},
                          {"finds +10%"},
                          {"finds +20%"},
                          {"resolves"}}};
  for (const Schedule& schedule : calibration.schedules) {
    std::vector<std::string> cells = {std::string(schedule.name), percent(schedule.false_alarms)};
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
               {"A false alarm is a comparison of unchanged launches that reports any regression.",
                "To find a change is to report it when one benchmark, chosen at random, is slowed "
                "by that much.",
                "The machine resolves the smallest change that is found nine times in ten.",
                "The draws share launches, so a short recording gives only a rough figure."})}}}};
}

}  // namespace rankbench::compare
