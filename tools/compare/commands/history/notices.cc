#include "rankbench/tools/compare/commands/history/notices.h"

#include <ranges>

#include "rankbench/common/base/text.h"
#include "rankbench/common/result/row.h"
#include "rankbench/common/verdict/verdict.h"

namespace rankbench::compare {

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

std::vector<std::string> HostsOf(const Launch& run) {
  const std::string names =
      ValueOf(run.context, run.context.contains("host_names") ? "host_names" : "host_name");
  std::vector<std::string> hosts;
  for (const std::string_view name : Split(names, ',')) {
    if (!Trim(name).empty()) hosts.emplace_back(Trim(name));
  }
  return hosts;
}

}  // namespace rankbench::compare
