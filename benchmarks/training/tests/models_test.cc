#include <ATen/ops/empty.h>
#include <ATen/ops/from_file.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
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

TEST(Models, HaveTheParametersOfTransformers) {
  EXPECT_EQ(MakeModel({.name = "gpt2", .size = 8}).CountParameters(), 124'439'808);
  EXPECT_EQ(MakeModel({.name = "gpt2_tiny", .size = 11}).CountParameters(),
            MakeModel({.name = "gpt2_tiny", .size = 1}).CountParameters() + std::int64_t{3} * 8);
}

// Reads a file of tools/peers/gpt2_reference.py from front to back.
class Reference {
 public:
  explicit Reference(const std::filesystem::path& file)
      : rest_(at::from_file(file.string(), /*shared=*/false,
                            std::filesystem::file_size(file) / sizeof(float), at::kFloat)) {}

  at::Tensor Take(at::IntArrayRef sizes) {
    const std::int64_t count = c10::multiply_integers(sizes);
    return std::exchange(rest_, rest_.slice(0, count)).narrow(0, 0, count).view(sizes);
  }

  // The largest difference from the next values, as a share of the largest of these.
  double ErrorOf(const at::Tensor& values) {
    const at::Tensor expected = Take(values.sizes());
    return values.sub(expected).abs().max().div(expected.abs().max()).item<double>();
  }

 private:
  at::Tensor rest_;
};

// GPT2_REFERENCE may name such a file for a model of full size.
TEST(Models, GiveTheLogitsOfTransformersBeforeAndAfterTraining) {
  const char* const given = std::getenv("GPT2_REFERENCE");
  const std::filesystem::path file = given != nullptr ? given : TESTS_FOLDER "/gpt2_tiny.f32";
  for (const bool tuned : {false, true}) {
    Reference reference(file);
    const int length = reference.Take({}).item<int>();
    const at::Tensor text = reference.Take({2, length + 1}).to(at::kLong);
    const Examples batch = {text.narrow(1, 0, length), text.narrow(1, 1, length)};
    const Model model =
        MakeModel({.name = file.stem(), .size = length, .vocabulary_multiple = tuned ? 64 : 1});
    for (const at::Tensor& weight : model.parameters) {
      weight.detach().copy_(reference.Take(weight.sizes()));
    }
    const double error_before = reference.ErrorOf(model.forward(batch.inputs));

    AdamW optimizer(model.parameters, {.learning_rate = 1e-4, .weight_decay = 10, .fused = tuned});
    for (int step = 0; step < 3; ++step) {
      optimizer.ZeroGradients();
      model.Loss(batch).backward();
      optimizer.Step();
    }
    const double error_after = reference.ErrorOf(model.forward(batch.inputs));
    std::cout << "errors: " << error_before << " and, after training, " << error_after << '\n';
    // Rounding in float32, with room for the sums of the largest model.
    EXPECT_LT(std::max(error_before, error_after), 2e-5) << "tuned: " << tuned;
  }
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

// PyTorch's FlopCounterMode counts this much for these two sequences, with the masked half of
// attention, which the fused kernels skip.
TEST(Catalogue, CountsTheArithmeticOfATransformer) {
  const double masked = 2 * 1024 * 6.0 * 12 * 768 * 1024;
  EXPECT_EQ(2 * 1024 * FindTransformer("gpt2")->FlopPerToken(1024) + masked, 1'749'889'843'200);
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
