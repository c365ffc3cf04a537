#include "rankbench/tools/compare/write/json.h"

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "rankbench/tools/compare/commands/history/report.h"
#include "rankbench/tools/compare/model/date.h"

namespace rankbench::compare {
namespace {

Json::Object ToJson(const Series& series) {
  return {{"label", series.label},
          {"runs", series.runs.size()},
          {"benchmarks", series.tracks.size()},
          {"first_file", series.runs.front()->path},
          {"last_file", series.runs.back()->path}};
}

Json::Object ToJson(const History& history, const Timeline& timeline, std::size_t track,
                    const Step& step) {
  const Series& series = timeline.series();
  const CounterInfo* counter = JudgedCounter(series.tracks[track]);
  const auto seconds = [&](double level) { return counter == nullptr ? std::exp(level) : kAbsent; };
  Json::Object json = {
      {"name", series.tracks[track].name.text()},
      {"first_file", series.runs[step.first_run]->path},
      {"change", step.Change()},
      {"context_changes", ToJson(timeline.ChangesBetween(step.previous_run, step.first_run))},
      {"series", history.series().label},
      {"date_utc", FormatDate(*series.runs[step.first_run]->date)},
      {"previous_file", series.runs[step.previous_run]->path},
      {"before_seconds", seconds(step.before)},
      {"after_seconds", seconds(step.after)}};
  if (history.is_fleet()) json.emplace_back("host", series.label);
  if (counter != nullptr) {
    json.emplace_back("counter", counter->name);
    json.emplace_back("before_value", std::exp(step.before));
    json.emplace_back("after_value", std::exp(step.after));
  }
  return json;
}

Json::Object ToJson(const History& history, const Timeline& timeline, std::size_t track,
                    const Episode& episode) {
  Json::Object json = ToJson(history, timeline, track, episode.start);
  json.emplace_back("last_file", timeline.series().runs[episode.last_run]->path);
  json.emplace_back("next_file", timeline.series().runs[episode.next_run]->path);
  json.emplace_back("runs", episode.next_run - episode.start.first_run);
  json.emplace_back("end_context_changes",
                    ToJson(timeline.ChangesBetween(episode.last_run, episode.next_run)));
  return json;
}

// The lasting steps of fleets, across their hosts.
Json::Array StepsOfFleets(const Histories& histories) {
  Json::Array steps;
  for (const Occasion& occasion : OccasionsOf(histories)) {
    if (!occasion.history->is_fleet()) continue;
    const Series& series = occasion.history->series();
    const std::string& upgrade = occasion.upgrade.first;
    const std::size_t fleet = occasion.HostsAtTheTime().size();
    for (const Shift& shift : occasion.Shifts()) {
      if (!shift.caution.empty()) continue;
      steps.emplace_back(
          Json::Object{{"name", series.tracks[shift.track].name.text()},
                       {"series", series.label},
                       {"after", upgrade.empty() ? Json() : Json(upgrade)},
                       {"date_utc", FormatDate(*occasion.events.front().launch().date)},
                       {"change", shift.change.change},
                       {"hosts", shift.change.hosts},
                       {"of_hosts", fleet}});
    }
  }
  return steps;
}

Json ToJson(const std::vector<Notice>& notices) {
  return ArrayOf(notices, [](const Notice& notice) {
    return Json::Object{{"text", notice.text},
                        {"hosts", HostsOf(*notice.run)},
                        {"file", notice.run->path},
                        {"date_utc", FormatDate(*notice.run->date)}};
  });
}

Json::Object ToJson(const History& history, const Timeline& timeline, const Outage& outage) {
  const Series& series = timeline.series();
  const Track& track = series.tracks[outage.track];
  Json::Object json = {
      {"name", track.name.text()},
      {"first_file", series.runs[outage.first_run]->path},
      {"note", track.results[outage.first_run]->note},
      {"context_changes", ToJson(timeline.ChangesBetween(outage.previous_run, outage.first_run))},
      {"series", history.series().label}};
  if (history.is_fleet()) json.emplace_back("host", series.label);
  return json;
}

template <typename Visit>
void ForEachTrack(const Histories& histories, const Visit& visit) {
  for (const History& history : histories) {
    for (const Timeline& timeline : history.timelines()) {
      for (std::size_t track = 0; track < timeline.changes().size(); ++track) {
        visit(timeline.changes()[track],
              [&](const auto& change) { return ToJson(history, timeline, track, change); });
      }
    }
  }
}

Json::Object ToJson(const Breakdown& breakdown, std::size_t track) {
  const CounterInfo* counter = JudgedCounter(breakdown.series->tracks[track]);
  const auto in_column = [&](const ValueColumn& column) {
    const Cell& cell = column.cells[track];
    Json::Object json = {{"value", column.value},
                         {"seconds", cell.speed.seconds},
                         {"change", cell.raw_change},
                         {"change_without_drift", cell.change},
                         {"interval", IntervalJson(cell.low, cell.high)},
                         {"verdict", cell.verdict ? Json(NameOf(*cell.verdict)) : Json()}};
    if (counter != nullptr) {
      json.emplace_back("counter", counter->name);
      json.emplace_back("counter_value", cell.speed.headline);
    }
    return json;
  };
  return {{"name", breakdown.series->tracks[track].name.text()},
          {"series", breakdown.series->label},
          {"columns", ArrayOf(breakdown.columns, in_column)}};
}

}  // namespace

std::string WriteJson(const Histories& histories, const Notices& notices) {
  Json::Array series;
  Json::Array failures;
  for (const History& history : histories) {
    Json::Object json = ToJson(history.series());
    if (history.is_fleet()) {
      json.emplace_back("hosts_that_left", ArrayOf(history.HostsThatLeft(),
                                                   [](const Series* host) { return host->label; }));
    }
    series.emplace_back(std::move(json));
    for (const Timeline& timeline : history.timelines()) {
      for (const Outage& outage : timeline.outages()) {
        failures.emplace_back(ToJson(history, timeline, outage));
      }
    }
  }
  Json::Array newest;
  Json::Array episodes;
  ForEachTrack(histories, [&](const Changes& changes, const auto& to_json) {
    if (changes.newest) newest.emplace_back(to_json(*changes.newest));
    for (const Episode& episode : changes.episodes) episodes.emplace_back(to_json(episode));
  });
  const Json::Object head = {{"incomplete", ToJson(notices.incomplete)},
                             {"findings", ToJson(notices.findings)},
                             {"series", series},
                             {"failures", failures},
                             {"newest", newest},
                             {"episodes", episodes},
                             {"fleet", StepsOfFleets(histories)}};
  return WriteJsonReport(head, "changes", [&](const auto& add) {
    ForEachTrack(histories, [&](const Changes& changes, const auto& to_json) {
      for (const Step& step : changes.steps) add(to_json(step));
    });
  });
}

std::string WriteJson(const std::vector<Breakdown>& breakdowns, const Notices& notices) {
  const auto column = [](const ValueColumn& of) {
    return Json::Object{{"value", of.value}, {"runs", of.runs}};
  };
  const auto series = [&](const Breakdown& breakdown) {
    Json::Object json = ToJson(*breakdown.series);
    json.emplace_back("columns", ArrayOf(breakdown.columns, column));
    return json;
  };
  const Json::Object head = {{"by", breakdowns.front().key},
                             {"against", breakdowns.front().against_fleet ? "fleet" : "previous"},
                             {"incomplete", ToJson(notices.incomplete)},
                             {"findings", ToJson(notices.findings)},
                             {"series", ArrayOf(breakdowns, series)}};
  return WriteJsonReport(head, "table", [&](const auto& add) {
    for (const Breakdown& breakdown : breakdowns) {
      for (std::size_t track = 0; track < breakdown.series->tracks.size(); ++track) {
        add(ToJson(breakdown, track));
      }
    }
  });
}

}  // namespace rankbench::compare
