#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace rankbench::compare {

// The values from `begin` to before `end`, and their median.
struct Level {
  std::size_t begin = 0;
  std::size_t end = 0;
  double value = 0;

  std::size_t size() const { return end - begin; }
};

// A level from which the times soon came back.
struct Excursion {
  Level level;
  double before = 0;
};

// One benchmark's logarithms of times, oldest first, cut into levels. `least_change` is the
// logarithm of the smallest ratio that matters, and neighbouring levels always differ by more.
class LevelFit {
 public:
  // `adjusted` is `values` without what each run did to the whole suite, and gives the levels.
  // `cuts` is where they start, then the number of values.
  LevelFit(std::span<const double> values, std::vector<double> adjusted,
           std::span<const std::size_t> cuts, double least_change);

  const std::vector<Level>& levels() const { return levels_; }

  // Each value less its level.
  std::vector<double> Residuals() const;

  // Joins to a neighbour each level that the benchmark's outliers could have made by falling
  // next to each other.
  void DropChanceLevels();

  // Takes out the levels of fewer than `too_long` values from which the times come back, and
  // returns them, oldest first.
  std::vector<Excursion> TakeExcursions(std::size_t too_long);

 private:
  double Gap(std::size_t a, std::size_t b) const;
  std::size_t CloserNeighbour(std::size_t level) const;
  double LogChance(std::size_t level, std::span<const double> residuals, double noise_limit) const;
  bool ComesBack(std::size_t level) const;
  double MedianOf(std::size_t begin, std::size_t end) const;
  void Absorb(std::size_t level, std::size_t into);
  void JoinWithNext(std::size_t level);
  void JoinCloseLevels();

  std::vector<double> values_;
  std::vector<double> adjusted_;
  double least_change_;
  std::vector<Level> levels_;
};

}  // namespace rankbench::compare
