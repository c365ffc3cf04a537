#include "rankbench/benchmarks/training/ddp/trainer.h"

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <thread>

#include "rankbench/benchmarks/training/ddp/check.h"
#include "rankbench/benchmarks/training/ddp/rendezvous.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/tests/support/mpi_test.h"

namespace rankbench {
namespace {

// With a GPU, enough for a graph to be captured.
constexpr int kWarmUpSteps = 11;

class Ddp : public testing::Test {
 protected:
  void WithTorch(const std::function<void()>& body) { RunWithTorch(TestBackend(), 1, body); }

  Examples BatchOf(const Workload& workload, int rank) {
    return RandomBatch(workload, platform->device(), 100 + rank);
  }

  static void Train(Trainer& trainer, int steps) {
    for (int step = 0; step < steps; ++step) trainer.Step();
    TestBackend().device().stream().Wait();
  }

  // How far training on all ranks is from training in one process on the joined batch, relative to
  // how far the latter moved the weights.
  double DeviationFromOneProcess(const Workload& workload) {
    Trainer ranks(*platform, workload, BatchOf(workload, group.rank()), /*seed=*/group.rank());
    ranks.Distribute(group, /*bucket_mb=*/1);
    Train(ranks, kWarmUpSteps);
    ranks.Settle();
    Train(ranks, 10);
    EXPECT_EQ(FindTrainingFault(group, ranks.Loss(), ranks.model().parameters), std::nullopt);

    Examples joined = BatchOf(workload, 0);
    for (int rank = 1; rank < group.size(); ++rank) {
      const Examples next = BatchOf(workload, rank);
      joined = {at::cat({joined.inputs, next.inputs}), at::cat({joined.labels, next.labels})};
    }
    Trainer alone(*platform, workload, joined, /*seed=*/0);
    const at::Tensor start = Weights(alone);
    Train(alone, kWarmUpSteps + 10);
    const at::Tensor end = Weights(alone);
    return Weights(ranks).dist(end).item<double>() / start.dist(end).item<double>();
  }

  static at::Tensor Weights(const Trainer& trainer) {
    std::vector<at::Tensor> parts;
    for (const at::Tensor& part : trainer.model().parameters) parts.push_back(part.flatten());
    return at::cat(parts).detach();
  }

  const Group& group = TestWorld().group();
  std::unique_ptr<Platform> platform =
      OpenPlatform(TorchDevice(TestBackend()), TestBackend().device().stream());
};

TEST_F(Ddp, RanksThatStartApartEndLikeOneProcessOnTheJoinedBatch) {
  WithTorch([&] { EXPECT_LT(DeviationFromOneProcess({"small", 4, 16}), 1e-3); });
  // AdamW enlarges the rounding errors of gradients that are nearly zero.
  WithTorch([&] { EXPECT_LT(DeviationFromOneProcess({"gpt2_tiny", 4, 8}), 0.01); });
}

// bfloat16 has 8 bits. One step that is lost or made twice would show as 0.07.
TEST_F(Ddp, SoDoTunedRanks) {
  WithTorch([&] { EXPECT_LT(DeviationFromOneProcess({"small", 4, 16, /*tuned=*/true}), 0.02); });
  EXPECT_FALSE(at::globalContext().benchmarkCuDNN());
  const at::Tensor matrix = at::ones({2, 2}, platform->device());
  EXPECT_EQ(matrix.mm(matrix).scalar_type(), at::kFloat);
}

TEST_F(Ddp, TheLossFallsOnAFixedBatch) {
  WithTorch([&] {
    const Workload workload = {"resnet50", 4, 64};
    Trainer trainer(*platform, workload, BatchOf(workload, group.rank()), group.rank());
    trainer.Distribute(group, 25);
    Train(trainer, 1);
    const double first = trainer.Loss();
    EXPECT_NEAR(first, std::log(1000), 1.5);
    Train(trainer, 5);
    EXPECT_LT(trainer.Loss(), first - 1);
  });
}

TEST_F(Ddp, BucketsAreThoseOfPython) {
  using Bytes = std::vector<std::size_t>;
  const std::map<std::string, Bytes> reference = {
      {"resnet50", {30257056, 26255360, 28366848, 17348864}},
      {"resnet101", {30257056, 26255360, 28366848, 26812416, 26812416, 26812416, 12880128}},
      {"resnext50_32x4d", {34590624, 26394624, 27918336, 11212032}},
      {"resnext101_32x8d",
       {29724576, 33587200, 29933568, 29933568, 28778496, 28778496, 28778496, 28778496, 28778496,
        28778496, 28778496, 26406912, 4130048}},
  };
  for (const auto& entry : reference) {
    if (group.size() > 1 && entry.first != "resnet50") continue;
    WithTorch([&] {
      const Workload workload = {entry.first, 2, 8};
      Trainer trainer(*platform, workload, BatchOf(workload, 0), 0);
      trainer.Distribute(group, 25);
      Train(trainer, 2);
      EXPECT_EQ(trainer.parallel()->BucketBytes(), entry.second) << entry.first;
    });
  }
}

TEST_F(Ddp, ASlowRankComputesWhileTheOthersWait) {
  WithTorch([&] {
    const Workload workload = {"small", 4, 16};
    Trainer trainer(*platform, workload, BatchOf(workload, 0), 0);
    trainer.Distribute(group, 25);
    Train(trainer, 2);
    const bool slow = group.rank() == group.size() - 1;
    trainer.model().parameters[0].register_hook([slow](const at::Tensor& /*gradient*/) {
      if (slow) std::this_thread::sleep_for(std::chrono::seconds(1));
    });
    group.Barrier();
    Train(trainer, 1);
    const StepTimes times = trainer.Times();
    EXPECT_EQ(times.compute_seconds > 0.5, slow) << times.compute_seconds;
    EXPECT_EQ(times.wait_seconds > 0.5, !slow) << times.wait_seconds;
  });
}

TEST_F(Ddp, TheCheckNamesARankThatWentAstray) {
  const int last = group.size() - 1;
  const bool astray = group.rank() == last;
  const at::Tensor weights = at::ones(1000);
  EXPECT_EQ(FindTrainingFault(group, 1, {weights}), std::nullopt);
  EXPECT_EQ(FindTrainingFault(group, astray ? NAN : 1, {weights}),
            "the loss is not finite on rank " + std::to_string(last) +
                " (tiny images or batches can cause that)");
  if (last == 0) return;
  if (astray) weights[500] = std::nextafter(1.0F, 2.0F);
  EXPECT_EQ(FindTrainingFault(group, 1, {weights}),
            "the parameters of rank " + std::to_string(last) + " differ from those of rank 0");
}

TEST_F(Ddp, TheRendezvousHandsOutTheIdOfOneRootOrOfMany) {
  const Rendezvous::Value id = {0, 255, 0, 7};
  Rendezvous one(group);
  if (group.rank() == 0) one.set("0", id);
  EXPECT_EQ(one.get("0"), id);

  Rendezvous many(group);
  const int last = group.size() - 1;
  if (group.rank() == 0 || group.rank() == last) many.set(std::to_string(group.rank()), id);
  EXPECT_EQ(many.multiGet({"0", std::to_string(last)}), std::vector(2, id));
}

}  // namespace
}  // namespace rankbench
