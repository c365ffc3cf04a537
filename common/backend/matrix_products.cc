#include "rankbench/common/backend/matrix_products.h"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "rankbench/common/backend/float_format.h"
#include "rankbench/common/backend/pattern.h"

namespace rankbench {
namespace {

// Two primes, so that no two rows of a usual size are alike, nor a row of A and one of B.
constexpr std::size_t kPeriodOfA = 65'521;
constexpr std::size_t kPeriodOfB = 65'519;

constexpr int kCheckedEntries = 64;

// Of an entry plus a typical entry, which is the root of k. Cutting to bf16 costs at most 1/128,
// and a library may round partial sums too.
constexpr double kProductTolerance = 1.0 / 32;

// Returns one period of the values, as they were stored.
std::vector<float> FillWithNormals(Bytes matrix, std::size_t period, FloatFormat format,
                                   Stream& stream) {
  std::mt19937 generator(period);
  std::normal_distribution<float> normal;
  std::vector<float> values(std::min(period, matrix.size() / format.bytes));
  std::vector<std::byte> stored(values.size() * format.bytes);
  for (std::size_t i = 0; i < values.size(); ++i) {
    format.Write(normal(generator), &stored[i * format.bytes]);
    values[i] = format.Read(&stored[i * format.bytes]);
  }
  Pattern(std::move(stored)).Fill(matrix, stream);
  return values;
}

}  // namespace

RandomProduct::RandomProduct(Device& device, Stream& stream, const ProductShape& shape)
    : stream_(stream),
      shape_(shape),
      multiply_(device.PlanProduct(shape, stream)),
      a_(device.Allocate(Memory::kDevice,
                         shape.m * shape.k * OperandFormat(shape.precision).bytes)),
      b_(device.Allocate(Memory::kDevice,
                         shape.n * shape.k * OperandFormat(shape.precision).bytes)),
      c_(device.Allocate(Memory::kDevice, shape.m * shape.n * ResultFormat(shape.precision).bytes)),
      a_values_(FillWithNormals(a_.bytes(), kPeriodOfA, OperandFormat(shape.precision), stream)),
      b_values_(FillWithNormals(b_.bytes(), kPeriodOfB, OperandFormat(shape.precision), stream)) {
  Poison();
}

void RandomProduct::Poison() { Pattern::Poison().Fill(c_.bytes(), stream_); }

void RandomProduct::Check() {
  const FloatFormat format = ResultFormat(shape_.precision);
  const auto [precision, m, n, k] = shape_;
  for (int sample = 0; sample < kCheckedEntries; ++sample) {
    const std::size_t entry = sample == 0 ? m * n - 1 : Scramble(0, 0, sample) % (m * n);
    std::array<std::byte, sizeof(float)> stored{};
    stream_.Copy(Bytes(stored).first(format.bytes),
                 result().subspan(entry * format.bytes, format.bytes));
    stream_.Wait();

    const std::size_t row = entry / n;
    const std::size_t column = entry % n;
    double expected = 0;
    for (std::size_t i = 0; i < k; ++i) {
      expected += a_values_[(row * k + i) % kPeriodOfA] * b_values_[(column * k + i) % kPeriodOfB];
    }
    const float found = format.Read(stored.data());
    if (!(std::abs(found - expected) <= kProductTolerance * (std::abs(expected) + std::sqrt(k)))) {
      throw WrongData(
          fmt::format("wrong data in the product at row {}, column {}: {:.4g} where {:.4g} belongs",
                      row, column, found, expected));
    }
  }
}

}  // namespace rankbench
