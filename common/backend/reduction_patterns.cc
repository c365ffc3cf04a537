#include "rankbench/common/backend/reduction_patterns.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace rankbench {
namespace {

// At any position only so many ranks give a value from 1 to the largest, and the others give the
// operation's identity. By default, results then fit in an int8, and in a bfloat16's 8 bits.
struct Operands {
  int terms = 16;
  int largest_term = 7;
  int factors = 4;
  int largest_factor = 3;
  int largest_compared = 127;
};

// An e5m2 holds whole numbers up to 8, and powers of two.
constexpr Operands kFloat8Operands = {
    .terms = 4, .largest_term = 2, .largest_factor = 2, .largest_compared = 8};

// The bound for the rounding of an 8-bit average would otherwise let zeros pass.
constexpr double kLargestTolerance = 0.5;

// How a type holds the numbers used here: zero, and positive ones of its normal range.
struct Encoding {
  void (*write)(double value, std::byte* to);
  double (*read)(const std::byte* from);
  double largest;
  double epsilon;  // 0 for an integer.
  Operands operands = {};
};

template <typename T>
constexpr Encoding Native() {
  return {[](double value, std::byte* to) {
            const auto element = static_cast<T>(value);
            std::memcpy(to, &element, sizeof element);
          },
          [](const std::byte* from) {
            T element;
            std::memcpy(&element, from, sizeof element);
            return static_cast<double>(element);
          },
          static_cast<double>(std::numeric_limits<T>::max()),
          static_cast<double>(std::numeric_limits<T>::epsilon())};
}

// A smaller float is a float32 with its fraction cut short and its exponent rebiased.
template <typename Bits, int kFractionBits, int kBias>
constexpr Encoding SmallFloat(double largest, Operands operands = {}) {
  constexpr int kCutBits = 23 - kFractionBits;
  return {[](double value, std::byte* to) {
            const float rebiased = std::ldexp(static_cast<float>(value), kBias - 127);
            Native<Bits>().write(std::bit_cast<std::uint32_t>(rebiased) >> kCutBits, to);
          },
          [](const std::byte* from) {
            const auto bits = static_cast<std::uint32_t>(Native<Bits>().read(from));
            return std::ldexp(double{std::bit_cast<float>(bits << kCutBits)}, 127 - kBias);
          },
          largest, 1.0 / (1 << kFractionBits), operands};
}

const Encoding& EncodingOf(DataType type) {
  static constexpr std::array kEncodings = {
      Native<float>(),
      SmallFloat<std::uint16_t, 10, 15>(65504),
      SmallFloat<std::uint16_t, 7, 127>(3.38e38),
      Native<double>(),
      Native<std::int8_t>(),
      Native<std::uint8_t>(),
      Native<std::int32_t>(),
      Native<std::int64_t>(),
      SmallFloat<std::uint8_t, 3, 7>(448, kFloat8Operands),
      SmallFloat<std::uint8_t, 2, 15>(57344, kFloat8Operands)};
  return kEncodings.at(static_cast<std::size_t>(type));
}

std::vector<std::byte> Encode(DataType type, const std::function<double(std::size_t)>& value_at) {
  std::vector<std::byte> period(kPatternPeriod * BytesOf(type));
  for (std::size_t i = 0; i < kPatternPeriod; ++i) {
    EncodingOf(type).write(value_at(i), &period[i * BytesOf(type)]);
  }
  return period;
}

}  // namespace

Pattern ReductionPatterns::Input(int rank, int block) const {
  return Pattern(Encode(reduction_.type, [&](std::size_t i) { return Value(rank, block, i); }),
                 BytesOf(reduction_.type));
}

Pattern ReductionPatterns::Result(int block) const {
  const Encoding& encoding = EncodingOf(reduction_.type);
  Pattern::Tolerance tolerance;
  if (reduction_.op == ReduceOp::kAvg) {
    // NCCL scales each term by 1/n before it adds them, and every step rounds.
    const int steps = std::min(ranks_, encoding.operands.terms) + 2;
    const double relative = std::min(steps * encoding.epsilon, kLargestTolerance);
    tolerance = [read = encoding.read, relative](const std::byte* found, const std::byte* right) {
      return std::abs(read(found) - read(right)) <= relative * read(right);
    };
  }
  return Pattern(Encode(reduction_.type, [&](std::size_t i) { return Reduced(block, i); }),
                 BytesOf(reduction_.type), tolerance);
}

std::optional<std::int64_t> ReductionPatterns::RoundsInRange() const {
  if (ranks_ > 1 && reduction_.op == ReduceOp::kProd) return 1;
  if (ranks_ == 1 || reduction_.op != ReduceOp::kSum) return std::nullopt;
  // Each round after the first multiplies the sum by the number of ranks.
  const Encoding& encoding = EncodingOf(reduction_.type);
  const double headroom =
      encoding.largest / (encoding.operands.terms * encoding.operands.largest_term);
  return 1 + static_cast<std::int64_t>(std::log(headroom) / std::log(ranks_));
}

double ReductionPatterns::Value(int rank, int block, std::size_t position) const {
  const Operands& operands = EncodingOf(reduction_.type).operands;
  const auto up_to = [&](int largest) {
    return static_cast<double>(1 + Scramble(rank, block, position) % largest);
  };
  const auto among = [&](int most) {
    return (rank + position) % ((ranks_ + most - 1) / most) == 0;
  };
  switch (reduction_.op) {
    case ReduceOp::kSum:
    case ReduceOp::kAvg:
      return among(operands.terms) ? up_to(operands.largest_term) : 0;
    case ReduceOp::kProd:
      return among(operands.factors) ? up_to(operands.largest_factor) : 1;
    default:
      return up_to(operands.largest_compared);
  }
}

double ReductionPatterns::Reduced(int block, std::size_t position) const {
  double result = Value(0, block, position);
  for (int rank = 1; rank < ranks_; ++rank) {
    const double value = Value(rank, block, position);
    switch (reduction_.op) {
      case ReduceOp::kProd:
        result *= value;
        break;
      case ReduceOp::kMin:
        result = std::min(result, value);
        break;
      case ReduceOp::kMax:
        result = std::max(result, value);
        break;
      default:
        result += value;
    }
  }
  return reduction_.op == ReduceOp::kAvg ? result / ranks_ : result;
}

}  // namespace rankbench
