#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include <utility>

#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/models/model.h"
#include "rankbench/benchmarks/training/optimizers.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/tests/support/mpi_test.h"

namespace rankbench {
namespace {

using Names = std::vector<std::string>;

TEST(Models, HaveTheParametersOfTorchvisions) {
  EXPECT_EQ(MakeModel({.name = "resnet50"}).CountParameters(), 25'557'032);
  EXPECT_EQ(MakeModel({.name = "resnet101"}).CountParameters(), 44'549'160);
  EXPECT_EQ(MakeModel({.name = "resnext50_32x4d"}).CountParameters(), 25'028'904);
  EXPECT_EQ(MakeModel({.name = "resnext101_32x8d"}).CountParameters(), 88'791'336);
  EXPECT_EQ(MakeModel({.name = "large"}).CountParameters(), 132'863'336);
  EXPECT_EQ(MakeModel({.name = "small", .size = 32, .classes = 10}).CountParameters(), 62'006);
}

TEST(Models, TakeTheSmallestImageThatIsAllowedAndNoSmaller) {
  for (const auto& [name, size] : {std::pair("small", 16), std::pair("large", 32)}) {
    const Model model = MakeModel({.name = name, .size = size, .classes = 7});
    EXPECT_NO_THROW(CheckModelInput(name, 1, size));
    EXPECT_EQ(model.forward(at::randn({1, 3, size, size})).size(1), 7);
    EXPECT_THROW(CheckModelInput(name, 1, size - 1), InputError);
    EXPECT_THROW(model.forward(at::randn({1, 3, size - 1, size - 1})), c10::Error);
  }
}

TEST(Models, DrawTheirWeightsFromTheSeed) {
  const auto weights = [](std::uint64_t seed) {
    return MakeModel({.name = "small", .size = 16, .seed = seed}).parameters[0];
  };
  EXPECT_TRUE(weights(1).equal(weights(1)));
  EXPECT_FALSE(weights(1).equal(weights(2)));
}

TEST(Catalogue, GivesAFamilyItsOwnModelsOnce) {
  const Names requested = {"large", "resnet101", "resnet50", "resnet101"};
  EXPECT_EQ(ChooseModels(requested, kDdpModels), (Names{"resnet101", "resnet50"}));
  EXPECT_EQ(ChooseModels(requested, kPlainNets), Names{"large"});
  EXPECT_EQ(ChooseModels({}, kPlainNets), (Names{"small", "large"}));
  EXPECT_THROW(ChooseModels(Names{"resnet50", "resnet5"}, kPlainNets), InputError);
}

TEST(Sgd, FollowsTheFormula) {
  for (const bool fused : {false, true}) {
    const at::Tensor weight = at::full({3}, 2.0).requires_grad_();
    Sgd sgd({weight},
            {.learning_rate = 0.1, .momentum = 0.5, .weight_decay = 0.25, .fused = fused});
    // The velocity is 3 + 0.25 * 2 = 3.5, and then 0.5 * 3.5 + 3 + 0.25 * 1.65 = 5.1625.
    for (const double expected : {1.65, 1.13375}) {
      sgd.ZeroGradients();
      weight.mul(3).sum().backward();
      sgd.Step();
      EXPECT_NEAR(weight[2].item<double>(), expected, 1e-6) << "fused: " << fused;
    }
  }
}

TEST(RunWithTorch, TurnsOnlyALackOfMemoryIntoASkip) {
  EXPECT_THROW(RunWithTorch(TestBackend(), 1, [] { at::empty(std::int64_t{1} << 55); }),
               OutOfMemory);
  EXPECT_THROW(RunWithTorch(TestBackend(), 1, [] { at::empty(-1); }), c10::Error);
}

}  // namespace
}  // namespace rankbench
