#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "rankbench/benchmarks/training/data/image.h"

namespace rankbench {

// The number of an image in its data set.
using Sample = std::uint32_t;

// Labelled images. Any number of threads may use one at once.
class DataSet {
 public:
  virtual ~DataSet() = default;

  virtual std::size_t size() const = 0;
  virtual int classes() const = 0;

  // Of all its files together. An estimate where they are many.
  virtual std::size_t bytes() const = 0;

  virtual int LabelOf(Sample sample) const = 0;

  // The file that holds the sample.
  virtual std::string PathOf(Sample sample) const = 0;

  // Throws InputError with the cause.
  virtual void Load(Sample sample, Image& image) const = 0;
};

}  // namespace rankbench
