// The abilities of a Device, on every backend.

#include <gtest/gtest.h>

#include "rankbench/common/backend/float_format.h"
#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/backend/matrix_products.h"
#include "rankbench/common/tests/support/mpi_test.h"

namespace rankbench {
namespace {

using Words = std::vector<std::uint64_t>;

class Abilities : public testing::Test {
 protected:
  template <typename T>
  Bytes Upload(const std::vector<T>& values, Memory kind = Memory::kDevice) {
    const ConstBytes source = std::as_bytes(std::span(values));
    const Bytes memory = buffers.emplace_back(device.Allocate(kind, source.size())).bytes();
    stream.Copy(memory, source);
    stream.Wait();
    return memory;
  }

  template <typename T>
  std::vector<T> Download(ConstBytes memory) {
    std::vector<T> values(memory.size() / sizeof(T));
    stream.Copy(std::as_writable_bytes(std::span(values)), memory);
    stream.Wait();
    return values;
  }

  Device& device = TestBackend().device();
  Stream& stream = device.stream();
  std::vector<Buffer> buffers;
};

TEST_F(Abilities, AProductIsThatOfALinearLayer) {
  const Bytes a = Upload<float>({1, 2, -3, 4});
  const Bytes b = Upload<float>({1, 0, 0, 1, 10, 0.5});
  const Bytes c = Upload(std::vector<float>(6));
  const auto multiply = device.PlanProduct({Precision::kTf32, 2, 3, 2}, stream);
  multiply(c, a, b);
  EXPECT_EQ(Download<float>(c), (std::vector<float>{1, 2, 11, -3, 4, -28}));
}

TEST_F(Abilities, ProductsOnTwoStreamsAreRightOnlyOnceTheyRan) {
  const auto other = device.NewStream();
  for (const Precision precision : {Precision::kBf16, Precision::kFp16, Precision::kTf32}) {
    RandomProduct first(device, stream, {precision, 3, 5, 7});
    RandomProduct second(device, *other, {precision, 17, 32, 48});
    EXPECT_THROW(first.Check(), WrongData);
    first.Enqueue();
    second.Enqueue();
    first.Check();
    second.Check();
    second.Poison();
    EXPECT_THROW(second.Check(), WrongData);
  }
}

TEST(FloatFormat, HasTheBitsOfEachType) {
  // -1.5 in bf16, fp16, tf32 and e4m3.
  const std::array<std::uint32_t, 4> expected = {0xbfc0, 0xbe00, 0xbfc00000, 0xbc};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const FloatFormat format = OperandFormat(static_cast<Precision>(i));
    std::uint32_t bits = 0;
    format.Write(-1.5001F, reinterpret_cast<std::byte*>(&bits));
    EXPECT_EQ(bits, expected[i]);
    EXPECT_EQ(format.Read(reinterpret_cast<std::byte*>(&bits)), -1.5F);
  }
}

TEST_F(Abilities, KernelsWriteAddAndCopyOnlyTheirViews) {
  Kernels& kernels = KernelsOf(device);
  const Bytes a = Upload(Words(6, 7));
  const Bytes b = Upload(Words(4), Memory::kPinned);
  kernels.Write(b, {.first = 5, .step = 10}, stream);
  kernels.Triad(a.first(32), b, Upload(Words{1, 2, 3, 4}), 100, stream);
  EXPECT_EQ(Download<std::uint64_t>(a), (Words{105, 215, 325, 435, 7, 7}));
  kernels.Copy(a.first(25), b.first(25), stream);
  EXPECT_EQ(Download<std::uint64_t>(a), (Words{5, 15, 25, 256 + 35, 7, 7}));
}

TEST_F(Abilities, ReadFindsTheFirstWrongWord) {
  DeviceWord matching(device);
  const auto read = [&](const Words& words) {
    matching.Set(99, stream);
    KernelsOf(device).Read(Upload(words), {.first = 1, .step = 2}, matching, stream);
    return matching.Get(stream);
  };
  EXPECT_EQ(read({1, 3, 5, 7}), 4);
  EXPECT_EQ(read({1, 3, 5, 0}), 3);
  EXPECT_EQ(read({1, 3, 0, 0}), 2);
  EXPECT_EQ(read({0, 3, 5, 0}), 0);
}

TEST_F(Abilities, ADigestDependsOnEveryWordAndItsPlace) {
  DeviceWord sum(device);
  const auto digest = [&](const Words& words) {
    sum.Set(0, stream);
    KernelsOf(device).Digest(Upload(words), sum, stream);
    return sum.Get(stream);
  };
  Words words(200'000, 1);
  const std::uint64_t first = digest(words);
  EXPECT_EQ(digest(words), first);
  words.back() = 0;
  const std::uint64_t second = digest(words);
  EXPECT_NE(second, first);
  std::swap(words.front(), words.back());
  EXPECT_NE(digest(words), second);
}

TEST_F(Abilities, AChaseGoesOnWhereTheLastStopped) {
  const Bytes chain = Upload(Words{16, 32, 24, 8});
  DeviceWord offset(device);
  offset.Set(0, stream);
  KernelsOf(device).Chase(chain, 3, offset, stream);
  EXPECT_EQ(offset.Get(stream), 8);
  KernelsOf(device).Chase(chain, 2, offset, stream);
  EXPECT_EQ(offset.Get(stream), 16);
}

TEST_F(Abilities, ARankWritesIntoTheNextOnesMemory) {
  const Group& group = TestWorld().group();
  if (group.size() == 1) return;
  const SharedBuffer own = device.AllocateShared(16);
  {
    const Buffer next =
        device.OpenShared(group.AllGather(own.handle)[(group.rank() + 1) % group.size()]);
    KernelsOf(device).Write(next.bytes(), {.first = 1U + group.rank(), .step = 10}, stream);
    stream.Wait();
  }
  group.Barrier();
  const std::uint64_t previous = group.rank() == 0 ? group.size() : group.rank();
  EXPECT_EQ(Download<std::uint64_t>(own.buffer.bytes()), (Words{previous, previous + 10}));
}

}  // namespace
}  // namespace rankbench
