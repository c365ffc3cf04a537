#include "rankbench/tools/compare/commands/history/wording.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

namespace {

// The sizes of a stretch need not have moved on the same hosts.
std::string HostsOfStretch(const ChangesByTrack& changes, std::span<const std::size_t> stretch,
                           std::size_t fleet) {
  const auto hosts = [&](std::size_t track) -> const auto& { return changes.at(track).hosts; };
  if (std::ranges::all_of(stretch,
                          [&](std::size_t track) { return hosts(track) == hosts(stretch[0]); })) {
    // A smaller change may be lost in the noise of the other hosts.
    constexpr double kPlain = 0.2;
    if (hosts(stretch[0]).size() == 1 && std::abs(changes.at(stretch.back()).change) < kPlain) {
      return Excerpt(hosts(stretch[0]).front());
    }
    return DescribeHosts(hosts(stretch[0]), fleet);
  }
  const auto [fewest, most] =
      std::ranges::minmax(stretch, {}, [&](std::size_t track) { return hosts(track).size(); });
  const std::size_t from = hosts(fewest).size();
  const std::size_t to = hosts(most).size();
  return Format("{}{} of {} hosts", from < to ? Format("{} to ", from) : "", to, fleet);
}

}  // namespace

std::string DescribeSeries(const Series& series) {
  return Format("{} of {}, {} to {} UTC", Count(series.runs.size(), "run"),
                Count(series.tracks.size(), "benchmark"), FormatDate(*series.runs.front()->date),
                FormatDate(*series.runs.back()->date));
}

std::string DescribeRun(const Launch& run) { return FormatDate(*run.date) + ", " + run.path; }

Speed SpeedAt(const Track& track, double value, std::span<const Row* const> results) {
  const CounterInfo* counter = JudgedCounter(track);
  if (counter == nullptr) return Speed::At(value, results, track.headline);
  return {.seconds = TypicalValue(results, kRealTime), .headline = value, .unit = counter->unit};
}

std::string DescribeChange(const Track& track, double change) {
  return JudgedCounter(track) == nullptr ? FormatChangeInWords(change)
                                         : FormatChangeInWords(change, "higher", "lower");
}

std::string DescribeHosts(const std::vector<std::string>& hosts, std::size_t fleet) {
  if (hosts.size() == 1) return Excerpt(hosts.front()) + " alone";
  if (hosts.size() <= kMostNamedHosts && hosts.size() < fleet) return Excerpt(Join(hosts, ", "));
  return Format("{} of {} hosts", hosts.size(), fleet);
}

List FoldChanges(const Series& series, const ShortNames& names, const ChangesByTrack& changes,
                 std::string_view suffix, std::size_t fleet) {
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
    const Track& track = series.tracks[stretch.back()];
    const CounterInfo* counter = JudgedCounter(track);
    std::string what = counter == nullptr ? DescribeChanges(sizes)
                                          : Format("{} {}", Excerpt(counter->title),
                                                   DescribeChanges(sizes, "higher", "lower"));
    const bool rising_is_good = counter != nullptr && counter->better == Better::kHigher;
    findings.items.push_back(
        {(fleet == 0 ? "" : HostsOfStretch(changes, stretch, fleet) + ": ") +
             names.Describe(series.tracks[stretch.front()].name, track.name, what.append(suffix),
                            DescribeSpeeds(last.before, last.after)),
         (sizes.front() > 0) != rising_is_good ? Tone::kBad : Tone::kGood});
  }
  return findings;
}

}  // namespace rankbench::compare
