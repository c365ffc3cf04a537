#pragma once

#include <cstddef>
#include <vector>

#include "rankbench/tools/compare/gate/outcome.h"

namespace rankbench::compare {

// Sides whose launches ran two by two, taking turns slice by slice. The two of a pair saw the same
// host, so their ratio is free of its drift. The sample is the pair and never the slice: where a
// process's memory lies is fixed for its life, and moves all its slices alike.
class Pairs {
 public:
  Pairs() = default;
  Pairs(const Launches& baseline, const Launches& contender);

  // Whether every launch has its partner on the other side. To judge only those that have one
  // could leave out the very launches that are slow.
  bool complete() const { return !partners_.empty() && strays_ == 0; }

  // How many launches have no partner, though others have.
  std::size_t strays() const { return partners_.empty() ? 0 : strays_; }

  // Turns the samples of complete pairs into the change within each pair.
  void Subtract(const Case& benchmark, Measure measure, Samples& samples) const;

 private:
  void RemoveOrderEffect(Samples& samples) const;

  // For each launch of the contender, the baseline's index, and whether it was started second.
  std::vector<std::size_t> partners_;
  std::vector<bool> is_second_;
  std::size_t strays_ = 0;
};

}  // namespace rankbench::compare
