// The binary floating-point formats of matrix products, for code on the CPU.

#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "rankbench/common/backend/matrix_products.h"

namespace rankbench {

// A sign, an exponent and a fraction, from the highest bit down. A subnormal number counts as 0.
struct FloatFormat {
  static constexpr int kFloatFractionBits = 23;
  static constexpr int kFloatBias = 127;

  std::size_t bytes;
  int exponent_bits;
  int fraction_bits;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  int sign_bit() const { return 8 * static_cast<int>(bytes) - 1; }
  int exponent_bit() const { return sign_bit() - exponent_bits; }

  // Rounds towards zero. The value must be within the format's range.
  void Write(float value, std::byte* to) const {
    const auto magnitude = std::bit_cast<std::uint32_t>(std::abs(value));
    const int exponent = static_cast<int>(magnitude >> kFloatFractionBits) - kFloatBias + bias();
    const std::uint32_t fraction =
        (magnitude % (1U << kFloatFractionBits)) >> (kFloatFractionBits - fraction_bits);
    std::uint32_t bits = value < 0 ? 1U << sign_bit() : 0;
    if (exponent > 0) {
      bits |= (exponent << exponent_bit()) | (fraction << (exponent_bit() - fraction_bits));
    }
    std::memcpy(to, &bits, bytes);
  }

  // The largest exponent is read as NaN.
  float Read(const std::byte* from) const {
    std::uint32_t bits = 0;
    std::memcpy(&bits, from, bytes);
    const std::uint32_t exponent = (bits >> exponent_bit()) % (1U << exponent_bits);
    if (exponent == 0) return 0;
    if (exponent + 1 == 1U << exponent_bits) return std::numeric_limits<float>::quiet_NaN();
    const std::uint32_t fraction = bits % (1U << exponent_bit());
    return std::bit_cast<float>((bits >> sign_bit() << 31) |
                                ((exponent + kFloatBias - bias()) << kFloatFractionBits) |
                                (fraction << (kFloatFractionBits - exponent_bit())));
  }
};

constexpr FloatFormat OperandFormat(Precision precision) {
  constexpr std::array<FloatFormat, 4> kFormats = {{{2, 8, 7}, {2, 5, 10}, {4, 8, 10}, {1, 4, 3}}};
  return kFormats.at(static_cast<std::size_t>(precision));
}

constexpr FloatFormat ResultFormat(Precision precision) {
  return OperandFormat(precision == Precision::kFp8 ? Precision::kBf16 : precision);
}

}  // namespace rankbench
