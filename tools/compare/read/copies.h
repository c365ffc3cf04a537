#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// Finds the copies of launches: files with the same date, context and times. It points into them.
class Originals {
 public:
  explicit Originals(std::span<Launch> launches = {}) {
    for (Launch& launch : launches) Add(launch);
  }

  void Add(Launch& launch) { by_key_.emplace(KeyOf(launch), &launch); }

  // Null unless `copy` is a copy of one that was added.
  Launch* Find(const Launch& copy) const;

 private:
  using Key = std::tuple<std::optional<double>, double, std::string>;
  static Key KeyOf(const Launch& launch);

  std::multimap<Key, Launch*> by_key_;
};

// A copy such as "run (1).json" would count as a second launch without any noise. This keeps the
// file with the shortest path, and warns of the others.
void DropCopies(std::vector<Launch>& launches, Warnings& warnings);

}  // namespace rankbench::compare
