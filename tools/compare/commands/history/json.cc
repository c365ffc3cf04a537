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

Json::Object ToJson(const Timeline& timeline, std::size_t track, const Step& step) {
  const Series& series = timeline.series();
  return {{"name", series.tracks[track].name.text()},
          {"first_file", series.runs[step.first_run]->path},
          {"change", step.Change()},
          {"context_changes", ToJson(timeline.ChangesBetween(step.previous_run, step.first_run))},
          {"series", series.label},
          {"date_utc", FormatDate(*series.runs[step.first_run]->date)},
          {"previous_file", series.runs[step.previous_run]->path},
          {"before_seconds", std::exp(step.before)},
          {"after_seconds", std::exp(step.after)}};
}

Json::Object ToJson(const Timeline& timeline, std::size_t track, const Episode& episode) {
  Json::Object json = ToJson(timeline, track, episode.start);
  json.emplace_back("last_file", timeline.series().runs[episode.last_run]->path);
  json.emplace_back("next_file", timeline.series().runs[episode.next_run]->path);
  json.emplace_back("runs", episode.next_run - episode.start.first_run);
  return json;
}

Json ToJson(const std::vector<Notice>& notices) {
  return ArrayOf(notices, [](const Notice& notice) {
    return Json::Object{{"text", notice.text},
                        {"hosts", HostsOf(*notice.run)},
                        {"file", notice.run->path},
                        {"date_utc", FormatDate(*notice.run->date)}};
  });
}

Json::Object ToJson(const Timeline& timeline, const Outage& outage) {
  const Series& series = timeline.series();
  const Track& track = series.tracks[outage.track];
  return {
      {"name", track.name.text()},
      {"first_file", series.runs[outage.first_run]->path},
      {"note", track.results[outage.first_run]->note},
      {"context_changes", ToJson(timeline.ChangesBetween(outage.previous_run, outage.first_run))},
      {"series", series.label}};
}

Json::Object ToJson(const Breakdown& breakdown, std::size_t track) {
  const auto in_column = [&](const ValueColumn& column) {
    const Cell& cell = column.cells[track];
    return Json::Object{{"value", column.value},
                        {"seconds", cell.speed.seconds},
                        {"change", cell.raw_change},
                        {"change_without_drift", cell.change},
                        {"interval", IntervalJson(cell.low, cell.high)},
                        {"verdict", cell.verdict ? Json(NameOf(*cell.verdict)) : Json()}};
  };
  return {{"name", breakdown.series->tracks[track].name.text()},
          {"series", breakdown.series->label},
          {"columns", ArrayOf(breakdown.columns, in_column)}};
}

}  // namespace

std::string WriteJson(const std::vector<Timeline>& timelines, const Notices& notices) {
  Json::Array series;
  Json::Array failures;
  Json::Array newest;
  Json::Array episodes;
  for (const Timeline& timeline : timelines) {
    series.emplace_back(ToJson(timeline.series()));
    for (const Outage& outage : timeline.outages()) failures.emplace_back(ToJson(timeline, outage));
    for (std::size_t track = 0; track < timeline.changes().size(); ++track) {
      const Changes& changes = timeline.changes()[track];
      if (changes.newest) newest.emplace_back(ToJson(timeline, track, *changes.newest));
      for (const Episode& episode : changes.episodes) {
        episodes.emplace_back(ToJson(timeline, track, episode));
      }
    }
  }
  const Json::Object head = {{"incomplete", ToJson(notices.incomplete)},
                             {"findings", ToJson(notices.findings)},
                             {"series", series},
                             {"failures", failures},
                             {"newest", newest},
                             {"episodes", episodes}};
  return WriteJsonReport(head, "changes", [&](const auto& add) {
    for (const Timeline& timeline : timelines) {
      for (std::size_t track = 0; track < timeline.changes().size(); ++track) {
        for (const Step& step : timeline.changes()[track].steps) add(ToJson(timeline, track, step));
      }
    }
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
