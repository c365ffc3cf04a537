// The abilities of a Device, on every backend.

#include <gtest/gtest.h>

#include "rankbench/common/backend/ability.h"
#include "rankbench/common/backend/matrix_products.h"
#include "rankbench/common/tests/support/mpi_test.h"

namespace rankbench {
namespace {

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
  const auto multiply = Require<MatrixProducts>(device, "matrix products")
                            .PlanProduct({Precision::kTf32, 2, 3, 2}, stream);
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

}  // namespace
}  // namespace rankbench
