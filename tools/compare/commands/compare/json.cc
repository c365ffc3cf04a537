#include "rankbench/tools/compare/commands/compare/json.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "rankbench/tools/compare/commands/compare/findings.h"
#include "rankbench/tools/compare/commands/compare/wording.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// It writes kAbsent as null.
using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

// All beyond ASCII is escaped, so that a name's bidirectional controls cannot reorder a line.
std::string Dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

// Writes the long array `key` after the members of `head`, an element a line, without holding it.
std::string DumpWithArray(
    const Json& head, std::string_view key,
    const std::function<void(const std::function<void(const Json&)>&)>& elements) {
  std::string text = Dump(head);
  text.resize(text.rfind('\n'));
  text += Format(",\n  \"{}\": [", key);
  elements([&](const Json& element) {
    text.append(text.back() == '[' ? "\n    " : ",\n    ").append(Dump(element, -1));
  });
  return text + "\n  ]\n}\n";
}

Json ToJson(const std::vector<ContextChange>& changes) {
  const auto side = [](const std::optional<std::string>& value) {
    return value ? Json(*value) : Json();
  };
  Json array = Json::array();
  for (const ContextChange& change : changes) {
    array.push_back({{"key", change.key},
                     {"baseline", side(change.baseline)},
                     {"contender", side(change.contender)}});
  }
  return array;
}

Json Interval(double low, double high) {
  return std::isnan(low) ? Json() : Json::array({low, high});
}

Json ToJson(const Outcome& outcome, bool fails) {
  Json json;
  json["name"] = outcome.name;
  json["verdict"] = NameOf(outcome.verdict);
  json["baseline_seconds"] = outcome.baseline.seconds;
  json["contender_seconds"] = outcome.contender.seconds;
  json["change"] = outcome.RawChange();
  json["interval"] = Interval(outcome.low, outcome.high);
  json["noise_known"] = outcome.noise_known;
  json["threshold"] = outcome.threshold;
  json["fails_gate"] = fails;
  if (!outcome.counter.empty()) {
    json["counter"] = outcome.counter;
    json["baseline_value"] = outcome.baseline.value;
    json["contender_value"] = outcome.contender.value;
  }
  if (outcome.verdict == Verdict::kInconclusive) json["more_launches"] = outcome.more_launches;
  if (!outcome.note.empty()) json["note"] = outcome.note;
  if (!outcome.choice.empty()) json["choice"] = outcome.choice;
  if (outcome.is_reference) json["reference"] = true;
  if (outcome.following) {
    json["change_without_drift"] = outcome.change;
    for (const auto& [name, slope] : outcome.following->slopes) json["host_slopes"][name] = slope;
  }
  for (const Outcome& on_host : outcome.on_hosts) {
    json["hosts"].push_back({{"host", on_host.host},
                             {"verdict", NameOf(on_host.verdict)},
                             {"change", on_host.RawChange()},
                             {"note", on_host.note}});
  }
  return json;
}

Json ToJson(const SideSummary& side) {
  return {{"label", side.label}, {"launches", side.launches}, {"hardware", side.hardware}};
}

Json ToJson(const Series& series) {
  return {{"label", series.label},
          {"runs", series.runs.size()},
          {"benchmarks", series.tracks.size()},
          {"first_file", series.runs.front()->path},
          {"last_file", series.runs.back()->path}};
}

Json ToJson(const Timeline& timeline, std::size_t track, const Step& step) {
  const Series& series = timeline.series();
  return {{"name", series.tracks[track].name},
          {"first_file", series.runs[step.first_run]->path},
          {"change", step.Change()},
          {"context_changes", ToJson(timeline.ChangesBetween(step.previous_run, step.first_run))},
          {"series", series.label},
          {"date_utc", FormatDate(*series.runs[step.first_run]->date)},
          {"previous_file", series.runs[step.previous_run]->path},
          {"before_seconds", std::exp(step.before)},
          {"after_seconds", std::exp(step.after)}};
}

Json ToJson(const Timeline& timeline, std::size_t track, const Episode& episode) {
  Json json = ToJson(timeline, track, episode.start);
  json["last_file"] = timeline.series().runs[episode.last_run]->path;
  json["next_file"] = timeline.series().runs[episode.next_run]->path;
  json["runs"] = episode.next_run - episode.start.first_run;
  return json;
}

Json ToJson(const std::vector<Notice>& notices) {
  Json array = Json::array();
  for (const Notice& notice : notices) {
    array.push_back({{"text", notice.text},
                     {"hosts", HostsOf(*notice.run)},
                     {"file", notice.run->path},
                     {"date_utc", FormatDate(*notice.run->date)}});
  }
  return array;
}

Json ToJson(const Timeline& timeline, const Outage& outage) {
  const Series& series = timeline.series();
  const Track& track = series.tracks[outage.track];
  return {
      {"name", track.name},
      {"first_file", series.runs[outage.first_run]->path},
      {"note", track.results[outage.first_run]->note},
      {"context_changes", ToJson(timeline.ChangesBetween(outage.previous_run, outage.first_run))},
      {"series", series.label}};
}

Json ToJson(const Breakdown& breakdown, std::size_t track) {
  Json cells = Json::array();
  for (const ValueColumn& column : breakdown.columns) {
    const Cell& cell = column.cells[track];
    cells.push_back({{"value", column.value},
                     {"seconds", cell.seconds},
                     {"change", cell.change},
                     {"interval", Interval(cell.low, cell.high)},
                     {"verdict", cell.verdict ? Json(NameOf(*cell.verdict)) : Json()}});
  }
  return {{"name", breakdown.series->tracks[track].name},
          {"series", breakdown.series->label},
          {"columns", std::move(cells)}};
}

}  // namespace

std::string WriteJson(const Comparison& comparison) {
  Json counts;
  const auto tally = CountVerdicts(comparison);
  for (std::size_t i = 0; i < tally.size(); ++i) counts[std::string(kVerdictNames[i])] = tally[i];
  Json findings = Json::array();
  for (const Item& item : Findings(comparison).items) findings.push_back(item.text);
  Json problems = Json::array();
  for (const Problem& problem : comparison.problems) problems.push_back(problem.text);
  Json hosts = Json::array();
  for (const auto& [host, changes] : comparison.host_changes) {
    hosts.push_back({{"host", host}, {"context_changes", ToJson(changes)}});
  }
  Json references = Json::array();
  for (const Outcome& row : comparison.references) {
    references.push_back(ToJson(row, comparison.Fails(row)));
  }
  const Json head = {{"schema", kSchema},
                     {"verdict", comparison.Passes() ? "pass" : "fail"},
                     {"headline", Headline(comparison)},
                     {"geomean_change", comparison.GeomeanChange()},
                     {"threshold", comparison.threshold},
                     {"baseline", ToJson(comparison.baseline)},
                     {"contender", ToJson(comparison.contender)},
                     {"counts", std::move(counts)},
                     {"context_changes", ToJson(comparison.context_changes)},
                     {"findings", std::move(findings)},
                     {"stored_findings", comparison.stored_findings},
                     {"hosts", std::move(hosts)},
                     {"references", std::move(references)},
                     {"problems", std::move(problems)},
                     {"warnings", comparison.caveats},
                     {"notes", Advice(comparison)}};
  return DumpWithArray(head, "benchmarks", [&](const auto& add) {
    for (const Outcome& outcome : comparison.outcomes) {
      add(ToJson(outcome, comparison.Fails(outcome)));
    }
  });
}

std::string WriteJson(const std::vector<Timeline>& timelines, const Notices& notices) {
  Json head = {{"schema", kSchema},
               {"incomplete", ToJson(notices.incomplete)},
               {"findings", ToJson(notices.findings)}};
  for (const Timeline& timeline : timelines) head["series"].push_back(ToJson(timeline.series()));
  for (const char* key : {"failures", "newest", "episodes"}) head[key] = Json::array();
  for (const Timeline& timeline : timelines) {
    for (const Outage& outage : timeline.outages()) {
      head["failures"].push_back(ToJson(timeline, outage));
    }
    for (std::size_t track = 0; track < timeline.changes().size(); ++track) {
      const Changes& changes = timeline.changes()[track];
      if (changes.newest) head["newest"].push_back(ToJson(timeline, track, *changes.newest));
      for (const Episode& episode : changes.episodes) {
        head["episodes"].push_back(ToJson(timeline, track, episode));
      }
    }
  }
  return DumpWithArray(head, "changes", [&](const auto& add) {
    for (const Timeline& timeline : timelines) {
      for (std::size_t track = 0; track < timeline.changes().size(); ++track) {
        for (const Step& step : timeline.changes()[track].steps) add(ToJson(timeline, track, step));
      }
    }
  });
}

std::string WriteJson(const std::vector<Breakdown>& breakdowns, const Notices& notices) {
  Json head = {{"schema", kSchema},
               {"by", breakdowns.front().key},
               {"against", breakdowns.front().against_fleet ? "fleet" : "previous"},
               {"incomplete", ToJson(notices.incomplete)},
               {"findings", ToJson(notices.findings)}};
  for (const Breakdown& breakdown : breakdowns) {
    Json series = ToJson(*breakdown.series);
    for (const ValueColumn& column : breakdown.columns) {
      series["columns"].push_back({{"value", column.value}, {"runs", column.runs}});
    }
    head["series"].push_back(std::move(series));
  }
  return DumpWithArray(head, "table", [&](const auto& add) {
    for (const Breakdown& breakdown : breakdowns) {
      for (std::size_t track = 0; track < breakdown.series->tracks.size(); ++track) {
        add(ToJson(breakdown, track));
      }
    }
  });
}

std::string WriteJson(const Calibration& calibration) {
  const Json head = {{"schema", kSchema},
                     {"launches", calibration.launches},
                     {"benchmarks", calibration.benchmarks},
                     {"launches_a_side", calibration.options.launches},
                     {"draws", calibration.options.draws},
                     {"threshold", calibration.options.threshold},
                     {"median_noise", calibration.median_noise},
                     {"worst_noise", calibration.worst_noise},
                     {"planted_changes", kPlantedChanges}};
  return DumpWithArray(head, "schedules", [&](const auto& add) {
    for (const Schedule& schedule : calibration.schedules) {
      add({{"name", schedule.name},
           {"false_alarms", schedule.false_alarms},
           {"found", schedule.found},
           {"resolution", schedule.Resolution().value_or(kAbsent)}});
    }
  });
}

std::string WriteJson(const Tuning& tuning) {
  Json head = {{"schema", kSchema},
               {"threshold", tuning.threshold},
               {"launches", tuning.launches},
               {"confirmations", tuning.confirmations}};
  for (const Candidate& candidate : tuning.candidates) {
    head["combinations"].push_back(
        {{"settings", candidate.settings},
         {"failure", candidate.failure.empty() ? Json() : Json(candidate.failure)}});
  }
  const auto size_of = [](const Name& name) {
    const std::optional<std::size_t> size = SweepPoint::Of(name).size;
    return size ? Json(*size) : Json();
  };
  return DumpWithArray(head, "ranges", [&](const auto& add) {
    for (const SizeRange& range : tuning.Ranges()) {
      add({{"first_name", range.first.text()},
           {"first_size", size_of(range.first)},
           {"last_size", size_of(range.last)},
           {"verdict", NameOf(range.verdict)},
           {"settings", range.settings},
           {"gain", range.gain},
           {"interval", Interval(range.low, range.high)}});
    }
  });
}

std::string WriteJson(const FleetHealth& fleet) {
  const auto texts = [](const std::vector<Symptom>& reasons) {
    Json array = Json::array();
    for (const Symptom& reason : reasons) array.push_back(reason.text);
    return array;
  };
  Json head = {{"schema", kSchema},         {"verdict", fleet.Passes() ? "pass" : "fail"},
               {"notes", fleet.notes},      {"unusable_files", fleet.unusable_files},
               {"run_again", fleet.reruns}, {"links", Json::array()}};
  for (const BadLink& link : fleet.links) {
    head["links"].push_back({{"hosts", link.hosts}, {"reasons", texts(link.reasons)}});
  }
  return DumpWithArray(head, "hosts", [&](const auto& add) {
    for (const HostHealth& host : fleet.hosts) {
      add({{"name", host.name},
           {"verdict", NameOf(host.health)},
           {"reasons", texts(host.reasons)}});
    }
  });
}

}  // namespace rankbench::compare
