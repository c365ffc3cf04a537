#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "rankbench/common/backend/reduction_patterns.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/tests/support/deferring_device.h"

namespace rankbench {
namespace {

template <typename T>
std::vector<T> Elements(const Pattern& pattern, std::size_t count) {
  std::vector<T> elements(count);
  HostStream stream;
  pattern.Fill(std::as_writable_bytes(std::span(elements)), stream);
  return elements;
}

template <typename T>
void Check(const Pattern& pattern, const std::vector<T>& elements) {
  HostStream stream;
  pattern.Check(std::as_bytes(std::span(elements)), stream, "it");
}

TEST(Pattern, FindsOneWrongByteAnywhere) {
  const Pattern pattern = Pattern::Noise(1);
  auto data = Elements<std::uint8_t>(pattern, 9 * kMiB + 5);
  EXPECT_NO_THROW(Check(pattern, data));
  for (const std::size_t at : {std::size_t{0}, kPatternPeriod, 5 * kMiB, data.size() - 1}) {
    data[at] ^= 1;
    EXPECT_THROW(Check(pattern, data), WrongData) << at;
    data[at] ^= 1;
  }
}

TEST(Pattern, DependsOnRankBlockAndPosition) {
  const auto data = Elements<std::uint8_t>(Pattern::Noise(1, 2), 8192 + 8);
  EXPECT_THROW(Check(Pattern::Noise(2, 1), data), WrongData);
  EXPECT_THROW(Check(Pattern::Noise(1, 1), data), WrongData);
  EXPECT_THROW(Check(Pattern::Noise(1, 2), std::vector(data.end() - 8, data.end())), WrongData);
}

TEST(ReductionPatterns, SumsFitTheNarrowestTypeOnAnyNumberOfRanks) {
  for (const int ranks : {2, 17, 300}) {
    const ReductionPatterns patterns({DataType::kInt8, ReduceOp::kSum}, ranks);
    std::vector<int> sums(100);
    for (int rank = 0; rank < ranks; ++rank) {
      std::ranges::transform(sums, Elements<std::int8_t>(patterns.Input(rank, 0), sums.size()),
                             sums.begin(), std::plus());
    }
    EXPECT_TRUE(std::ranges::equal(sums, Elements<std::int8_t>(patterns.Result(0), sums.size())));
    EXPECT_GT(std::ranges::min(sums), 0);
  }
}

TEST(ReductionPatterns, OneTwoAndThreeHaveTheirKnownBitsInSixteenBitFloats) {
  const auto values = [](DataType type) {
    const auto all =
        Elements<std::uint16_t>(ReductionPatterns({type, ReduceOp::kProd}, 2).Input(0, 0), 99);
    return std::set(all.begin(), all.end());
  };
  EXPECT_EQ(values(DataType::kFloat16), (std::set<std::uint16_t>{0x3c00, 0x4000, 0x4200}));
  EXPECT_EQ(values(DataType::kBFloat16), (std::set<std::uint16_t>{0x3f80, 0x4000, 0x4040}));
}

// The values of all finite 8-bit floats that are not negative, by their bits.
std::vector<double> Float8Values(DataType type) {
  const int fraction_bits = type == DataType::kFloat8E4M3 ? 3 : 2;
  const int bias = type == DataType::kFloat8E4M3 ? 7 : 15;
  std::vector<double> values;
  for (int bits = 0; bits < 0x7c; ++bits) {
    const int exponent = bits >> fraction_bits;
    const int digits = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    values.push_back(std::ldexp(digits, std::max(exponent, 1) - bias - fraction_bits));
  }
  return values;
}

TEST(ReductionPatterns, EightBitFloatsThatRoundAtEveryStepPassAndZerosDoNot) {
  for (const DataType type : {DataType::kFloat8E4M3, DataType::kFloat8E5M2}) {
    const std::vector<double> values = Float8Values(type);
    const auto nearest = [&](double exact) {
      const auto distance = [&](double value) { return std::abs(value - exact); };
      return static_cast<std::uint8_t>(std::ranges::min_element(values, {}, distance) -
                                       values.begin());
    };
    for (const ReduceOp op : {ReduceOp::kSum, ReduceOp::kAvg}) {
      for (const int ranks : {2, 3, 4, 5, 6, 7, 9, 12, 24, 56}) {
        const ReductionPatterns patterns({type, op}, ranks);
        const double scale = op == ReduceOp::kAvg ? values[nearest(1.0 / ranks)] : 1;
        std::vector<std::uint8_t> sums(64);
        EXPECT_THROW(Check(patterns.Result(0), sums), WrongData);
        for (int rank = 0; rank < ranks; ++rank) {
          const auto add = [&](std::uint8_t sum, std::uint8_t term) {
            return nearest(values[sum] + values[nearest(values[term] * scale)]);
          };
          std::ranges::transform(sums, Elements<std::uint8_t>(patterns.Input(rank, 0), sums.size()),
                                 sums.begin(), add);
        }
        EXPECT_NO_THROW(Check(patterns.Result(0), sums)) << NameOf(type) << " on " << ranks;
      }
    }
  }
}

TEST(ReductionPatterns, OnlyAnAverageMayBeRounded) {
  for (const ReduceOp op : {ReduceOp::kAvg, ReduceOp::kSum}) {
    const Pattern result = ReductionPatterns({DataType::kFloat32, op}, 3).Result(0);
    auto data = Elements<float>(result, 4);
    data[3] = std::nextafter(data[3], 0.0F);
    if (op == ReduceOp::kSum) {
      EXPECT_THROW(Check(result, data), WrongData);
      continue;
    }
    EXPECT_NO_THROW(Check(result, data));
    data[3] *= 1.0001F;
    EXPECT_THROW(Check(result, data), WrongData);
    EXPECT_THROW(Check(result, Elements<float>(Pattern::Poison(), 4)), WrongData);
  }
}

TEST(ReductionPatterns, RepeatedSumsStayFinite) {
  const ReductionPatterns patterns({DataType::kFloat32, ReduceOp::kSum}, 16);
  float sum = std::ranges::max(Elements<float>(patterns.Result(0), kPatternPeriod));
  for (std::int64_t round = 1; round < patterns.RoundsInRange().value(); ++round) sum *= 16;
  EXPECT_TRUE(std::isfinite(sum));
  EXPECT_FALSE(std::isfinite(sum * 256));
}

TEST(Ring, OutrunsTheCacheAndWrapsAround) {
  HostDevice device;
  Ring ring(device, Memory::kDevice, 24 * kMiB + 1);
  ASSERT_EQ(ring.slots(), 3);
  const Bytes first = ring.Next();
  EXPECT_EQ(ring.Next().data(), first.data() + 24 * kMiB + 256);
  EXPECT_EQ(ring.Next().size(), first.size());
  EXPECT_EQ(ring.Next().data(), first.data());
}

TEST(DeferringDevice, RunsNoMoreThanWasWaitedFor) {
  DeferringDevice device;
  std::vector data = {std::byte{1}, std::byte{0}, std::byte{0}};
  const Bytes all(data);
  device.stream().Copy(all.subspan(1, 1), all.first(1));
  const auto first_done = device.stream().Record();
  device.stream().Copy(all.subspan(2, 1), all.first(1));
  EXPECT_EQ(data[1], std::byte{0});
  first_done->Wait();
  EXPECT_EQ(data, (std::vector{std::byte{1}, std::byte{1}, std::byte{0}}));
}

}  // namespace
}  // namespace rankbench
