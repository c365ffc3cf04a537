#include "rankbench/benchmarks/training/data/sampler.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <stdexcept>

namespace rankbench {

Sampler::Sampler(std::size_t samples, Shard shard, std::optional<int> epochs, std::uint64_t seed)
    : order_(samples), shard_(shard), epochs_(epochs), seed_(seed) {
  if (samples < static_cast<std::size_t>(shard.ranks)) {
    throw std::invalid_argument("fewer samples than ranks");
  }
  std::iota(order_.begin(), order_.end(), 0);
  Shuffle();
}

std::vector<Sample> Sampler::Next(std::size_t count) {
  std::vector<Sample> batch;
  while (batch.size() < count && epochs_ != epoch_) {
    batch.push_back(order_[position_]);
    position_ += shard_.ranks;
    if (position_ >= order_.size()) {
      ++epoch_;
      Shuffle();
    }
  }
  return batch;
}

std::optional<std::int64_t> Sampler::Steps(std::size_t batch_size) const {
  if (!epochs_) return std::nullopt;
  const std::size_t largest_shard = (order_.size() + shard_.ranks - 1) / shard_.ranks;
  return (largest_shard * *epochs_ + batch_size - 1) / batch_size;
}

std::size_t Sampler::Remainder(std::size_t batch_size) const {
  const std::size_t own_shard = (order_.size() - shard_.rank + shard_.ranks - 1) / shard_.ranks;
  return own_shard * epochs_.value_or(0) % batch_size;
}

void Sampler::Shuffle() {
  std::shuffle(order_.begin(), order_.end(), std::mt19937_64(seed_ + epoch_));
  position_ = shard_.rank;
}

}  // namespace rankbench
