#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace rankbench {

enum class DataType {
  kFloat32,
  kFloat16,
  kBFloat16,
  kFloat64,
  kInt8,
  kUint8,
  kInt32,
  kInt64,
  kFloat8E4M3,
  kFloat8E5M2
};
enum class ReduceOp { kSum, kProd, kMin, kMax, kAvg };

// All in the order of their enumeration.
inline constexpr auto kDataTypeNames =
    std::to_array<std::string_view>({"float32", "float16", "bfloat16", "float64", "int8", "uint8",
                                     "int32", "int64", "float8_e4m3", "float8_e5m2"});
inline constexpr auto kDataTypeBytes = std::to_array<std::size_t>({4, 2, 2, 8, 1, 1, 4, 8, 1, 1});
inline constexpr auto kReduceOpNames =
    std::to_array<std::string_view>({"sum", "prod", "min", "max", "avg"});

constexpr std::string_view NameOf(DataType type) {
  return kDataTypeNames.at(static_cast<std::size_t>(type));
}

constexpr std::string_view NameOf(ReduceOp op) {
  return kReduceOpNames.at(static_cast<std::size_t>(op));
}

constexpr std::size_t BytesOf(DataType type) {
  return kDataTypeBytes.at(static_cast<std::size_t>(type));
}

struct Reduction {
  DataType type = DataType::kFloat32;
  ReduceOp op = ReduceOp::kSum;
};

}  // namespace rankbench
