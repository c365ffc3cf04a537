#include "rankbench/tools/compare/stats/levels.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "rankbench/common/base/statistics.h"

namespace rankbench::compare {
namespace {

// Residuals beyond this are outliers. The penalty of a cut already answers for the others.
double NoiseLimit(std::vector<double> residuals) {
  // Three deviations, since the median of |normal noise| is 0.674 of one.
  constexpr double kMediansOff = 4.5;
  for (double& residual : residuals) residual = std::abs(residual);
  return kMediansOff * Median(residuals);
}

}  // namespace

LevelFit::LevelFit(std::span<const double> values, std::vector<double> adjusted,
                   std::span<const std::size_t> cuts, double least_change)
    : values_(values.begin(), values.end()),
      adjusted_(std::move(adjusted)),
      least_change_(least_change) {
  for (std::size_t k = 0; k + 1 < cuts.size(); ++k) {
    levels_.push_back({cuts[k], cuts[k + 1], MedianOf(cuts[k], cuts[k + 1])});
  }
  JoinCloseLevels();
}

std::vector<double> LevelFit::Residuals() const {
  std::vector<double> residuals = values_;
  for (const Level& level : levels_) {
    for (std::size_t i = level.begin; i < level.end; ++i) residuals[i] -= level.value;
  }
  return residuals;
}

// The likeliest level goes first, and its values then count as outliers for the others.
void LevelFit::DropChanceLevels() {
  // For one benchmark's whole history: 5%, shared among a suite of 50.
  constexpr double kMostChance = 0.001;
  while (levels_.size() > 1) {
    const std::vector<double> residuals = Residuals();
    const double noise_limit = NoiseLimit(residuals);
    std::vector<double> chances;
    chances.reserve(levels_.size());
    for (std::size_t k = 0; k < levels_.size(); ++k) {
      chances.push_back(LogChance(k, residuals, noise_limit));
    }
    const auto likeliest = std::ranges::max_element(chances);
    if (*likeliest <= std::log(kMostChance)) return;
    const auto level = static_cast<std::size_t>(likeliest - chances.begin());
    JoinWithNext(std::min(level, CloserNeighbour(level)));
    JoinCloseLevels();
  }
}

// The shortest goes first, so a brief recovery does not split a long slowdown in two.
std::vector<Excursion> LevelFit::TakeExcursions(std::size_t too_long) {
  std::vector<Excursion> excursions;
  while (true) {
    std::optional<std::size_t> shortest;
    for (std::size_t k = 1; k + 1 < levels_.size(); ++k) {
      if (levels_[k].size() < (shortest ? levels_[*shortest].size() : too_long) && ComesBack(k)) {
        shortest = k;
      }
    }
    if (!shortest) break;
    const Level level = levels_[*shortest];
    std::erase_if(excursions, [&](const Excursion& inner) {
      return level.begin <= inner.level.begin && inner.level.end <= level.end;
    });
    excursions.push_back({level, levels_[*shortest - 1].value});
    Absorb(*shortest, CloserNeighbour(*shortest));
    JoinCloseLevels();
  }
  std::ranges::sort(excursions, {}, [](const Excursion& each) { return each.level.begin; });
  return excursions;
}

double LevelFit::Gap(std::size_t a, std::size_t b) const {
  return std::abs(levels_[a].value - levels_[b].value);
}

std::size_t LevelFit::CloserNeighbour(std::size_t level) const {
  if (level == 0) return 1;
  if (level + 1 == levels_.size()) return level - 1;
  return Gap(level, level - 1) <= Gap(level, level + 1) ? level - 1 : level + 1;
}

// A level of m values lies g from its closer neighbour, and h of them are over g / 2 from that
// neighbour. Of all n values, c are outliers that lie as far from their own level, on the same
// side. If outliers fall independently, such a level arises with a chance of at most
//
//   places * C(m, h) * p^h,   with p = (c + 1) / n.
//
// The 1 stands for the level itself. There are n places for it, but only one for the first and for
// the last level.
double LevelFit::LogChance(std::size_t level, std::span<const double> residuals,
                           double noise_limit) const {
  const Level& own = levels_[level];
  const double base = levels_[CloserNeighbour(level)].value;
  const double side = own.value > base ? 1 : -1;
  const double half_gap = std::abs(own.value - base) / 2;
  const double reach = std::max(half_gap, noise_limit);
  const auto outliers =
      std::ranges::count_if(residuals, [&](double residual) { return side * residual > reach; });
  // One bad night does not make a rate.
  if (outliers < 2) return -std::numeric_limits<double>::infinity();
  const auto n = static_cast<double>(values_.size());
  const double p = static_cast<double>(outliers + 1) / n;

  const auto m = static_cast<double>(own.size());
  double log_chance = own.begin == 0 || own.end == values_.size() ? 0 : std::log(n);
  double h = 0;
  for (std::size_t i = own.begin; i < own.end; ++i) {
    if (side * (values_[i] - base) <= half_gap) continue;
    log_chance += std::log(p * (m - h) / (h + 1));
    ++h;
  }
  return log_chance;
}

// The levels on either side are closer to each other than to this one, and together last longer.
bool LevelFit::ComesBack(std::size_t level) const {
  return Gap(level - 1, level + 1) < Gap(level, CloserNeighbour(level)) &&
         levels_[level].size() < levels_[level - 1].size() + levels_[level + 1].size();
}

double LevelFit::MedianOf(std::size_t begin, std::size_t end) const {
  return Median(std::span(adjusted_).subspan(begin, end - begin));
}

// The neighbour `into` takes the level's place and keeps its own value.
void LevelFit::Absorb(std::size_t level, std::size_t into) {
  levels_[into].begin = std::min(levels_[into].begin, levels_[level].begin);
  levels_[into].end = std::max(levels_[into].end, levels_[level].end);
  levels_.erase(levels_.begin() + static_cast<std::ptrdiff_t>(level));
}

void LevelFit::JoinWithNext(std::size_t level) {
  Absorb(level + 1, level);
  levels_[level].value = MedianOf(levels_[level].begin, levels_[level].end);
}

void LevelFit::JoinCloseLevels() {
  while (levels_.size() > 1) {
    std::size_t closest = 0;
    for (std::size_t k = 1; k + 1 < levels_.size(); ++k) {
      if (Gap(k, k + 1) < Gap(closest, closest + 1)) closest = k;
    }
    if (Gap(closest, closest + 1) > least_change_) return;
    JoinWithNext(closest);
  }
}

}  // namespace rankbench::compare
