#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "rankbench/benchmarks/training/data/data_set.h"

namespace rankbench {

struct Shard {
  int rank = 0;
  int ranks = 1;
};

// The order in which a rank sees the samples. Each epoch shuffles them, the same way on all ranks,
// and deals them out, so that each is seen once. Epochs follow one another without a gap: a batch
// may span two, and so every batch is full until the samples end.
class Sampler {
 public:
  // Without `epochs` the samples never end. There must be one for every rank.
  explicit Sampler(std::size_t samples, Shard shard = {}, std::optional<int> epochs = {},
                   std::uint64_t seed = 0);

  std::vector<Sample> Next(std::size_t count);

  // The batches that the largest shard needs for all epochs, if these end.
  std::optional<std::int64_t> Steps(std::size_t batch_size) const;

  // The size of this rank's last batch if it is short, else 0.
  std::size_t Remainder(std::size_t batch_size) const;

 private:
  void Shuffle();

  std::vector<Sample> order_;
  Shard shard_;
  std::optional<int> epochs_;
  std::uint64_t seed_;
  std::int64_t epoch_ = 0;
  std::size_t position_ = 0;
};

}  // namespace rankbench
