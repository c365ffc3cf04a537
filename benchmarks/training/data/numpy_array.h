#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/benchmarks/training/data/pickle.h"

namespace rankbench {

// A pickled NumPy array or scalar of integers.
struct NumpyArray {
  std::vector<std::int64_t> shape;
  bool is_signed = false;
  std::size_t item_bytes = 0;
  bool column_major = false;
  std::string_view bytes;  // Little-endian. Points into the pickle's file or into `storage`.
  std::shared_ptr<const std::string> storage;
};

// Both throw InputError with the cause.
NumpyArray ReadArray(const PickleValue& value);

// A list of Python's or NumPy's integers, or an array.
std::vector<std::int64_t> ReadIntegers(const PickleValue& value);

}  // namespace rankbench
