#include "rankbench/tools/compare/commands/history/notices.h"

#include <cstddef>
#include <map>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/judge/verdict.h"
#include "rankbench/tools/compare/commands/history/wording.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// What the same hosts say on several nights is said once, with the latest night.
List ListNotices(const std::vector<Notice>& notices) {
  std::vector<std::pair<std::string, const Launch*>> sentences;
  std::map<std::string, std::size_t> counts;
  for (const Notice& notice : notices) {
    const std::string hosts = Excerpt(Join(HostsOf(*notice.run), ", "));
    std::string sentence = (hosts.empty() ? "" : hosts + ": ") + std::string(notice.text);
    if (++counts[sentence] == 1) sentences.emplace_back(std::move(sentence), notice.run);
  }
  List list;
  for (const auto& [sentence, latest] : sentences) {
    const std::size_t runs = counts.at(sentence);
    list.items.push_back(
        {Format("{} ({}{})", Excerpt(sentence, 700),
                runs > 1 ? Format("{} runs, the latest ", runs) : "", DescribeRun(*latest)),
         Tone::kBad});
  }
  return list;
}

void Lead(const std::string& title, List list, Document& document) {
  constexpr std::ptrdiff_t kMostInFront = 20;
  if (std::ssize(list.items) > kMostInFront) {
    List older{{list.items.begin() + kMostInFront, list.items.end()}};
    list.items.resize(kMostInFront);
    list.items.push_back({Format("And {} more, at the end.", older.items.size())});
    document.sections.push_back(
        {.title = title + ", continued", .blocks = {std::move(older)}, .folded = true});
  }
  document.sections.insert(document.sections.begin(), {title, {std::move(list)}});
}

}  // namespace

Notices NoticesOf(const std::vector<Launch>& runs) {
  Notices notices;
  for (const Launch& run : std::views::reverse(runs)) {
    if (!run.incomplete.empty()) notices.incomplete.push_back({&run, run.incomplete});
    for (const Finding& finding : run.findings) {
      if (!IsRemark(finding)) notices.findings.push_back({&run, finding.text});
    }
  }
  return notices;
}

void LeadWithNotices(const Notices& notices, Document& document) {
  if (!notices.findings.empty()) {
    List list = ListNotices(notices.findings);
    document.title += Format("; {} in the files", Count(list.items.size(), "finding"));
    Lead("Findings in the files", std::move(list), document);
  }
  if (!notices.incomplete.empty()) {
    document.title += Format("; {} crashed or cut short", Count(notices.incomplete.size(), "run"));
    Lead("Crashed or cut short", ListNotices(notices.incomplete), document);
  }
}

}  // namespace rankbench::compare
