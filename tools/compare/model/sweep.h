#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/result/name.h"

namespace rankbench::compare {

// A benchmark as a point of a sweep over sizes. The size is its "bytes:N" or, in other suites'
// names, the first bare number.
struct SweepPoint {
  std::string sweep;    // The name without the size and without "manual_time".
  std::string variant;  // The same without the family.
  std::optional<std::size_t> size;
  bool in_bytes = false;

  static SweepPoint Of(const Name& name);

  // Along the parameter `key` instead. It has no size if the name lacks that number.
  static SweepPoint Along(const Name& name, std::string_view key);

  // "64 MiB", or the bare number.
  std::string SizeText() const;
};

// The indices into `names` of each sweep, by ascending size. A name without a size is a sweep of
// its own. Sweeps keep the order of their first names.
using Sweeps = std::vector<std::vector<std::size_t>>;
Sweeps FindSweeps(std::span<const Name> names);

template <typename Named>
Sweeps SweepsOf(const std::vector<Named>& items) {
  std::vector<Name> names;
  names.reserve(items.size());
  for (const Named& item : items) names.push_back(item.name);
  return FindSweeps(names);
}

// The stretches of neighbouring sizes that have the same key, leaving out those with none.
Sweeps FoldNeighbours(const Sweeps& sweeps,
                      const std::function<std::optional<int>(std::size_t)>& key);

// "copy, 1 MiB to 16 MiB: 12% slower (float32/ranks:8)", for the stretch of a sweep from
// the name `first` to the name `last`.
std::string DescribeStretch(const Name& first, const Name& last, std::string_view what);

// "12% slower", or "8% to 31% slower" where the changes, which have one sign, differ much.
std::string DescribeChanges(std::span<const double> changes, std::string_view up = "slower",
                            std::string_view down = "faster");

}  // namespace rankbench::compare
