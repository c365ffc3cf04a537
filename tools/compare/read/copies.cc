#include "rankbench/tools/compare/read/copies.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

Originals::Key Originals::KeyOf(const Launch& launch) {
  return {launch.date ? launch.date : DateInPath(launch.path),
          launch.rows.empty() ? 0 : launch.rows.front().seconds,
          ValueOf(launch.context, "host_names") + ValueOf(launch.context, "host_name")};
}

Launch* Originals::Find(const Launch& copy) const {
  const auto is_same_row = [](const Row& x, const Row& y) {
    return x.seconds == y.seconds && x.status == y.status && x.name.text() == y.name.text() &&
           x.counters == y.counters;
  };
  const auto [first, last] = by_key_.equal_range(KeyOf(copy));
  for (const auto& [key, launch] : std::ranges::subrange(first, last)) {
    if (launch->incomplete == copy.incomplete && launch->context == copy.context &&
        std::ranges::equal(launch->rows, copy.rows, is_same_row)) {
      return launch;
    }
  }
  return nullptr;
}

void DropCopies(std::vector<Launch>& launches, Warnings& warnings) {
  std::vector<Launch> kept;
  kept.reserve(launches.size());  // So that they stay where `originals` has them.
  Originals originals;
  for (Launch& launch : launches) {
    Launch* const original = originals.Find(launch);
    if (original == nullptr) {
      originals.Add(kept.emplace_back(std::move(launch)));
      continue;
    }
    if (launch.path.size() < original->path.size()) std::swap(launch.path, original->path);
    warnings.push_back(
        Format("{} is a copy of {}, so they count as one launch", launch.path, original->path));
  }
  launches = std::move(kept);
}

}  // namespace rankbench::compare
