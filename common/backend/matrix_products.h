// Matrix products, which Device::PlanProduct queues. Most benchmarks need only RandomProduct:
//
//   RandomProduct product(device(), stream(), {Precision::kBf16, 8192, 8192, 8192});
//   Time(state, {.operation = [&] { product.Enqueue(); }});
//   product.Check();

#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include "rankbench/common/backend/device.h"

namespace rankbench {

// Of the operands and the result, but that tf32 is stored as float32, and that fp8 (e4m3) gives
// bf16. Sums are kept in float32.
enum class Precision { kBf16, kFp16, kTf32, kFp8 };
inline constexpr auto kPrecisionNames =
    std::to_array<std::string_view>({"bf16", "fp16", "tf32", "fp8"});

// As in a linear layer: C = A x transpose(B), where A is m x k, B is n x k and C is m x n, each
// stored row by row. No length is 0.
struct ProductShape {
  Precision precision = Precision::kBf16;
  std::size_t m = 1;
  std::size_t n = 1;
  std::size_t k = 1;

  double flops() const { return 2 * static_cast<double>(m * n) * static_cast<double>(k); }
};

// A product with its matrices. The operands are normally distributed, as weights and activations
// are: zeros would draw less power and run faster. They are the same on every rank.
class RandomProduct {
 public:
  // Waits for `stream`, on which all its work then runs. Throws Skip.
  RandomProduct(Device& device, Stream& stream, const ProductShape& shape);

  void Enqueue() { multiply_(c_.bytes(), a_.bytes(), b_.bytes()); }

  // Before products that are to be checked. It waits for the stream.
  void Poison();

  // Waits, and compares a sample of the result with sums worked out on the CPU. Throws WrongData.
  void Check();

  ConstBytes result() const { return c_.bytes(); }

 private:
  Stream& stream_;
  ProductShape shape_;
  Multiply multiply_;
  Buffer a_;
  Buffer b_;
  Buffer c_;
  std::vector<float> a_values_;  // Each matrix repeats its values.
  std::vector<float> b_values_;
};

}  // namespace rankbench
