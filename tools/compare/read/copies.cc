#include "rankbench/tools/compare/read/copies.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

std::optional<double> DateOf(const Launch& launch) {
  return launch.date ? launch.date : DateInPath(launch.path);
}

}  // namespace

bool IsSameLaunch(const Launch& a, const Launch& b) {
  return DateOf(a) == DateOf(b) && a.incomplete == b.incomplete && a.context == b.context &&
         std::ranges::equal(a.rows, b.rows, [](const Row& x, const Row& y) {
           return x.seconds == y.seconds && x.status == y.status &&
                  x.name.text() == y.name.text() && x.counters == y.counters;
         });
}

void DropCopies(std::vector<Launch>& launches, Warnings& warnings) {
  std::vector<Launch> kept;
  using Key = std::tuple<std::optional<double>, double, std::string>;
  std::map<Key, std::vector<std::size_t>> candidates;
  for (Launch& launch : launches) {
    const double first_seconds = launch.rows.empty() ? 0 : launch.rows.front().seconds;
    auto& alike =
        candidates[{DateOf(launch), first_seconds,
                    ValueOf(launch.context, "host_names") + ValueOf(launch.context, "host_name")}];
    const auto same =
        std::ranges::find_if(alike, [&](std::size_t i) { return IsSameLaunch(kept[i], launch); });
    if (same == alike.end()) {
      alike.push_back(kept.size());
      kept.push_back(std::move(launch));
      continue;
    }
    std::string& original = kept[*same].path;
    if (launch.path.size() < original.size()) std::swap(launch.path, original);
    warnings.push_back(
        Format("{} is a copy of {}, so they count as one launch", launch.path, original));
  }
  launches = std::move(kept);
}

}  // namespace rankbench::compare
