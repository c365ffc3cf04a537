#include "rankbench/tools/compare/commands/check/report.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/tools/compare/commands/check/maps.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/write/json.h"
#include "rankbench/tools/compare/write/junit.h"

namespace rankbench::compare {
namespace {

constexpr auto kHealthTones = std::to_array({Tone::kBad, Tone::kUnsure, Tone::kPlain, Tone::kGood});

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

std::string HeadlineOf(const FleetHealth& fleet) {
  std::string text = CountVerdicts(fleet.hosts);
  if (!fleet.links.empty()) text += "; " + Count(fleet.links.size(), "bad link");
  if (!fleet.unusable_files.empty()) {
    text += "; " + Count(fleet.unusable_files.size(), "unusable file");
  }
  if (!fleet.doubts.empty()) text += "; some links could not be judged";
  constexpr auto kWords = std::to_array<std::string_view>({"PASS", "FAIL", "UNDECIDED"});
  return Format("{}: {}", kWords.at(static_cast<std::size_t>(fleet.Decide())), text);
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
  const Tone tone = kHealthTones.at(static_cast<std::size_t>(fleet.links.front().health()));
  Section section{"Bad links that no failed host explains", {ListOf(lines, tone)}};
  if (reruns.empty()) return section;
  section.blocks.emplace_back(
      Paragraph{"Run again: " + Join(FirstOf(std::move(reruns), most.reruns), " ")});
  return section;
}

Section FilesSection(const FleetHealth& fleet, const Lengths& most) {
  std::vector<std::string> lines;
  lines.reserve(fleet.unusable_files.size());
  for (const UnusableFile& file : fleet.unusable_files) {
    lines.push_back(Format("{}: {}", file.path, file.why));
  }
  return {"Unusable files that count as no host's",
          {ListOf(FirstOf(std::move(lines), most.links), Tone::kBad),
           Paragraph{"If one of them is no launch, move it out of the folder."}}};
}

}  // namespace

Document ReportHealth(const FleetHealth& fleet, Medium medium, bool all_rows) {
  constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();
  const bool is_page = medium == Medium::kHtml;
  const Lengths most = all_rows || is_page ? Lengths{kAll, kAll, kAll, kAll, kAll} : Lengths{};
  const bool all_healthy = fleet.hosts.front().health == Health::kHealthy;
  constexpr auto kTones = std::to_array({Tone::kGood, Tone::kBad, Tone::kUnsure});
  Document document{.title = HeadlineOf(fleet),
                    .tone = kTones.at(static_cast<std::size_t>(fleet.Decide()))};
  if (!all_healthy) document.sections.push_back(HostsSection(fleet, most));
  if (!fleet.links.empty()) document.sections.push_back(LinksSection(fleet, most));
  if (!fleet.unusable_files.empty()) document.sections.push_back(FilesSection(fleet, most));
  if (!fleet.doubts.empty()) {
    document.sections.push_back({"Links that could not be judged",
                                 {ListOf(FirstOf(fleet.doubts, most.notes), Tone::kUnsure),
                                  Paragraph{"A limit in --rules says what to expect."}}});
  }
  if (is_page) AddMaps(fleet, document);
  if (!fleet.notes.empty()) {
    document.sections.push_back({"Notes", {ListOf(FirstOf(fleet.notes, most.notes))}});
  }
  if (const auto healthy = fleet.HostsThatAre(Health::kHealthy);
      !healthy.empty() && (all_rows || is_page)) {
    document.sections.push_back({"Healthy", {Paragraph{Join(healthy, ", ")}}});
  }
  return document;
}

std::string WriteHostList(const FleetHealth& fleet, Warnings& warnings) {
  std::vector<std::string> failed = fleet.HostsThatAre(Health::kFailed);
  std::erase_if(failed, [&](const std::string& name) {
    if (IsOneHost(name)) return false;
    warnings.push_back(Format(
        "'{}' has failed, but is not in the host list: scontrol would not read it as that one host",
        Excerpt(name)));
    return true;
  });
  return failed.empty() ? "" : Join(failed, ",") + '\n';
}

std::string WriteReruns(const FleetHealth& fleet) {
  std::string lines;
  for (const std::vector<std::string>& hosts : fleet.reruns) {
    if (std::ranges::all_of(hosts, IsOneHost)) lines += Join(hosts, ",") + '\n';
  }
  return lines;
}

std::string WriteJson(const FleetHealth& fleet) {
  const auto link = [](const BadLink& bad) {
    return Json::Object{{"hosts", bad.hosts},
                        {"verdict", NameOf(bad.health())},
                        {"reasons", ArrayOf(bad.reasons, &Symptom::text)}};
  };
  const Json::Object head = {{"verdict", NameOf(fleet.Decide())},
                             {"doubts", fleet.doubts},
                             {"notes", fleet.notes},
                             {"unusable_files", ArrayOf(fleet.unusable_files, &UnusableFile::path)},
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
  std::size_t tests = 0;
  const auto add = [&](std::string_view kind, const std::string& name, Health health,
                       const std::string& why) {
    std::string content;
    if (health != Health::kHealthy) {
      ++(fleet.Fails(health) ? failures : skipped);
      content = Format("<{} message=\"{}: {}\"/>", fleet.Fails(health) ? "failure" : "skipped",
                       NameOf(health), EscapeXml(why));
    }
    cases += TestCase(kind, name, 0, content);
    ++tests;
  };
  for (const HostHealth& host : fleet.hosts) {
    add("hosts", host.name, host.health, host.reasons.empty() ? "" : host.reasons.front().text);
  }
  for (const BadLink& link : fleet.links) {
    add("links", Join(link.hosts, ","), link.health(), link.reasons.front().text);
  }
  for (const UnusableFile& file : fleet.unusable_files) {
    add("files", file.path, Health::kFailed, file.why);
  }
  if (!fleet.doubts.empty()) add("links", "not judged", Health::kUnknown, Join(fleet.doubts, "; "));
  return TestSuite(cases, tests, failures, skipped, "");
}

}  // namespace rankbench::compare
