#include "rankbench/tools/compare/commands/history/wording.h"

#include <algorithm>
#include <optional>

#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

std::string DescribeSeries(const Series& series) {
  return Format("{} of {}, {} to {} UTC", Count(series.runs.size(), "run"),
                Count(series.tracks.size(), "benchmark"), FormatDate(*series.runs.front()->date),
                FormatDate(*series.runs.back()->date));
}

std::string DescribeRun(const Launch& run) { return FormatDate(*run.date) + ", " + run.path; }

List FoldChanges(const Series& series, const ShortNames& names, const ChangesByTrack& changes,
                 std::string_view suffix) {
  Sweeps stretches = FoldNeighbours(series.sweeps, [&](std::size_t track) {
    const auto change = changes.find(track);
    return change == changes.end() ? std::nullopt : std::optional<int>(change->second.change > 0);
  });
  std::ranges::stable_sort(
      stretches, {}, [&](const auto& stretch) { return -changes.at(stretch.front()).change; });
  List findings;
  for (const auto& stretch : stretches) {
    std::vector<double> sizes;
    sizes.reserve(stretch.size());
    for (const std::size_t track : stretch) sizes.push_back(changes.at(track).change);
    const TrackChange& last = changes.at(stretch.back());
    findings.items.push_back(
        {names.Describe(series.tracks[stretch.front()].name, series.tracks[stretch.back()].name,
                        DescribeChanges(sizes).append(suffix),
                        DescribeSpeeds(last.before, last.after)),
         sizes.front() > 0 ? Tone::kBad : Tone::kGood});
  }
  return findings;
}

}  // namespace rankbench::compare
