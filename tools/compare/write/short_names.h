// Benchmarks' names as people say them. Among its neighbours,
// "all_reduce/float32/sum/in_place/pipelined/bytes:268435456/ranks:8/manual_time" may become
// "all_reduce in_place 256 MiB". No two benchmarks of a report get the same name.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rankbench/common/result/name.h"

namespace rankbench::compare {

enum class NameStyle { kShort, kFull };

class ShortNames {
 public:
  // Leaves all names as they are.
  ShortNames() = default;

  // Of all `names` of a report.
  ShortNames(const std::vector<Name>& names, NameStyle style) {
    if (style == NameStyle::kShort) Shorten(names);
  }

  // Of all `rows` of a report, which have their names as `parts`.
  template <typename Named>
  ShortNames(const std::vector<Named>& rows, NameStyle style) {
    std::vector<Name> names;
    names.reserve(rows.size());
    for (const Named& row : rows) names.push_back(row.name);
    if (style == NameStyle::kShort) Shorten(names);
  }

  const std::string& Of(const Name& name) const;

  bool Shortens(const Name& name) const { return short_.contains(name.text()); }

  // For the stretch of a sweep from `first` to `last`, of which `speeds` are those of the last:
  // "all_reduce 256 MiB: 362 -> 328 GB/s busbw, 10% slower". With full names it is DescribeStretch.
  std::string Describe(const Name& first, const Name& last, std::string_view what,
                       std::string_view speeds = "") const;

  // How to get the full names, or empty if none is shortened.
  std::string Legend() const;

 private:
  void Shorten(std::span<const Name> names);

  std::unordered_map<std::string, std::string> short_;  // By full name.
};

}  // namespace rankbench::compare
