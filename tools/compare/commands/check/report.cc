#include "rankbench/tools/compare/commands/check/report.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/plot/heat_map.h"
#include "rankbench/tools/compare/write/json.h"
#include "rankbench/tools/compare/write/junit.h"

namespace rankbench::compare {
namespace {

constexpr auto kHealthTones = std::to_array({Tone::kBad, Tone::kUnsure, Tone::kPlain, Tone::kGood});

// More names do not fit beside a heat map.
constexpr std::size_t kMostHostsDrawn = 28;

// How many items each list shows.
struct Lengths {
  std::size_t hosts = 10;
  std::size_t reasons = 1;
  std::size_t links = 5;
  std::size_t reruns = 3;
  std::size_t notes = 3;
};

std::vector<std::string> FirstOf(std::vector<std::string> texts, std::size_t most) {
  if (texts.size() <= most) return texts;
  texts[most] = Format("and {} more", texts.size() - most);
  texts.resize(most + 1);
  return texts;
}

std::string HeadlineOf(const FleetHealth& fleet, bool all_well) {
  std::string text = CountVerdicts(fleet.hosts);
  if (!fleet.links.empty()) text += "; " + Count(fleet.links.size(), "bad link");
  if (!fleet.unusable_files.empty()) {
    text += "; " + Count(fleet.unusable_files.size(), "unusable file");
  }
  if (!fleet.Passes()) return "FAIL: " + text;
  return (all_well ? "PASS: " : "PASS, BUT UNSURE: ") + text;
}

std::string Describe(const std::vector<Symptom>& reasons, const Lengths& most) {
  std::vector<std::string> texts;
  texts.reserve(reasons.size());
  for (const Symptom& reason : reasons) texts.push_back(reason.text);
  return Join(FirstOf(std::move(texts), most.reasons), "; ");
}

Section HostsSection(const FleetHealth& fleet, const Lengths& most) {
  List list;
  std::size_t left_out = 0;
  for (const HostHealth& host : fleet.hosts) {
    if (host.health == Health::kHealthy) break;
    if (list.items.size() == most.hosts) {
      ++left_out;
      continue;
    }
    list.items.push_back(
        {Format("{} {}: {}", host.name, NameOf(host.health), Describe(host.reasons, most)),
         kHealthTones.at(static_cast<std::size_t>(host.health))});
  }
  if (left_out > 0) list.items.push_back({Format("and {} more; --all lists them", left_out)});
  return {"Hosts, worst first", {std::move(list)}};
}

Section LinksSection(const FleetHealth& fleet, const Lengths& most) {
  std::vector<std::string> lines;
  lines.reserve(fleet.links.size());
  for (const BadLink& link : fleet.links) {
    lines.push_back(Format("{}: {}", Excerpt(Join(link.hosts, ",")), link.brief));
  }
  std::vector<std::string> reruns;
  reruns.reserve(fleet.reruns.size());
  for (const auto& hosts : fleet.reruns) reruns.push_back(Excerpt(Join(hosts, ",")));
  lines = FirstOf(std::move(lines), most.links);
  if (fleet.links.size() > most.links) lines.back() += "; --all lists them";
  return {"Bad links that no failed host explains",
          {ListOf(lines, Tone::kUnsure),
           Paragraph{"Run again: " + Join(FirstOf(std::move(reruns), most.reruns), " ")}}};
}

// The group's worst hosts, in the order of their names.
std::vector<std::string> HostsToDraw(const FleetHealth& fleet, const PeerGroup& group) {
  std::set<std::string> members;
  for (const Placement& placement : group.placements) {
    members.insert(placement.hosts.begin(), placement.hosts.end());
  }
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (names.size() < kMostHostsDrawn && members.erase(name) > 0) names.push_back(name);
  };
  for (const HostHealth& host : fleet.hosts) {
    if (host.health != Health::kHealthy) add(host.name);
  }
  for (const BadLink& link : fleet.links) std::ranges::for_each(link.hosts, add);
  for (const HostHealth& host : fleet.hosts) add(host.name);
  std::ranges::sort(names, NaturalLess);
  return names;
}

std::string DescribeSpeed(double speed) {
  return speed > 0 ? Format("{:.0f}%", speed * 100) : "failed";
}

// The speed and the words for the cell of a pair.
std::pair<double, std::string> WorstOf(const Placement& placement, bool broke) {
  if (broke) return {0, placement.symptoms.front().brief};
  double slowest = std::numeric_limits<double>::infinity();
  for (const auto& [family, speed] : placement.speeds) slowest = std::min(slowest, speed);
  return {slowest, DescribeSpeed(slowest)};
}

// Hosts by families for runs on one host, and hosts by hosts for pairs. Larger sets have no map.
Grid GridOf(const FleetHealth& fleet, const PeerGroup& group) {
  Grid grid{.title = group.label, .unit = "%", .rows = HostsToDraw(fleet, group)};
  const bool of_pairs = group.placements.front().hosts.size() == 2;
  if (of_pairs) grid.columns = grid.rows;
  const auto add = [&](const std::string& host, const std::string& other, double speed,
                       const std::string& what) {
    const auto row = std::ranges::find(grid.rows, host) - grid.rows.begin();
    const auto column = std::ranges::find(grid.columns, other) - grid.columns.begin();
    if (row == std::ssize(grid.rows)) return;
    if (column == std::ssize(grid.columns)) {
      if (of_pairs || grid.columns.size() == kMostHostsDrawn) return;
      grid.columns.push_back(other);
    }
    grid.cells.push_back({static_cast<std::size_t>(row), static_cast<std::size_t>(column),
                          speed * 100, Format("{}, {}: {}", host, other, what)});
  };
  for (const Placement& placement : group.placements) {
    const std::vector<std::string>& hosts = placement.hosts;
    const bool broke = std::ranges::count(placement.symptoms, 0, &Symptom::speed) > 0;
    for (const auto& [family, speed] : placement.speeds) {
      if (hosts.size() == 1) add(hosts[0], family, speed, DescribeSpeed(speed));
    }
    if (hosts.size() == 1 && broke) add(hosts[0], "(failure)", 0, placement.symptoms.front().brief);
    if (hosts.size() != 2 || (!broke && placement.speeds.empty())) continue;
    const auto [slowest, what] = WorstOf(placement, broke);
    add(hosts[0], hosts[1], slowest, what);
    add(hosts[1], hosts[0], slowest, what);
  }
  return grid;
}

void AddMaps(const FleetHealth& fleet, Document& document) {
  Section section{"Speed as a share of the median",
                  {Paragraph{Format("A cell is the slowest sweep. It is red for a crash, or a "
                                    "benchmark that failed or is missing. "
                                    "A map has at most {} hosts, and prefers those with faults.",
                                    kMostHostsDrawn)}}};
  for (const PeerGroup& group : fleet.groups) {
    if (const Grid grid = GridOf(fleet, group); !grid.cells.empty()) {
      section.blocks.emplace_back(Draw(grid));
    }
  }
  if (section.blocks.size() > 1) document.sections.push_back(std::move(section));
}

}  // namespace

Document ReportHealth(const FleetHealth& fleet, Medium medium, bool all_rows) {
  constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();
  const bool is_page = medium == Medium::kHtml;
  const Lengths most = all_rows || is_page ? Lengths{kAll, kAll, kAll, kAll, kAll} : Lengths{};
  const bool all_healthy = fleet.hosts.front().health == Health::kHealthy;
  const bool all_well = all_healthy && fleet.links.empty() && fleet.unusable_files.empty();
  const Tone passing = all_well ? Tone::kGood : Tone::kUnsure;
  Document document{.title = HeadlineOf(fleet, all_well),
                    .tone = fleet.Passes() ? passing : Tone::kBad};
  if (!all_healthy) document.sections.push_back(HostsSection(fleet, most));
  if (is_page) AddMaps(fleet, document);
  if (!fleet.links.empty()) document.sections.push_back(LinksSection(fleet, most));
  if (!fleet.notes.empty()) {
    document.sections.push_back({"Notes", {ListOf(FirstOf(fleet.notes, most.notes))}});
  }
  if (const auto healthy = fleet.HostsThatAre(Health::kHealthy);
      !healthy.empty() && (all_rows || is_page)) {
    document.sections.push_back({"Healthy", {Paragraph{Join(healthy, ", ")}}});
  }
  return document;
}

std::string WriteHostList(const FleetHealth& fleet) {
  const std::vector<std::string> failed = fleet.HostsThatAre(Health::kFailed);
  return failed.empty() ? "" : EscapeTerminal(Join(failed, ",")) + '\n';
}

std::string WriteJson(const FleetHealth& fleet) {
  const auto link = [](const BadLink& bad) {
    return Json::Object{{"hosts", bad.hosts}, {"reasons", ArrayOf(bad.reasons, &Symptom::text)}};
  };
  const Json::Object head = {{"verdict", fleet.Passes() ? "pass" : "fail"},
                             {"notes", fleet.notes},
                             {"unusable_files", fleet.unusable_files},
                             {"run_again", fleet.reruns},
                             {"links", ArrayOf(fleet.links, link)}};
  return WriteJsonReport(head, "hosts", [&](const auto& add) {
    for (const HostHealth& host : fleet.hosts) {
      add({{"name", host.name},
           {"verdict", NameOf(host.health)},
           {"reasons", ArrayOf(host.reasons, &Symptom::text)}});
    }
  });
}

std::string WriteJunit(const FleetHealth& fleet) {
  std::string cases;
  std::size_t failures = 0;
  std::size_t skipped = 0;
  for (const HostHealth& host : fleet.hosts) {
    std::string content;
    if (host.health != Health::kHealthy) {
      ++(fleet.Fails(host.health) ? failures : skipped);
      content = Format("<{} message=\"{}: {}\"/>", fleet.Fails(host.health) ? "failure" : "skipped",
                       NameOf(host.health), EscapeXml(host.reasons.front().text));
    }
    cases += TestCase("hosts", host.name, 0, content);
  }
  for (const std::string& path : fleet.unusable_files) {
    ++(fleet.strict ? failures : skipped);
    cases += TestCase("files", path, 0,
                      Format("<{} message=\"unusable\"/>", fleet.strict ? "failure" : "skipped"));
  }
  return TestSuite(cases, fleet.hosts.size() + fleet.unusable_files.size(), failures, skipped, "");
}

}  // namespace rankbench::compare
