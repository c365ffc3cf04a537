#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rankbench/benchmarks/training/ddp/data_parallel.h"
#include "rankbench/benchmarks/training/ddp/platform.h"
#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/models/model.h"
#include "rankbench/benchmarks/training/optimizers.h"

namespace rankbench {

// What one rank trains.
struct Workload {
  std::string model;
  int batch_size = 0;
  int size = 0;  // The pixels along each side of an image, or the tokens of a sequence.
  bool tuned = false;

  // Empty for a model that takes images.
  std::optional<TransformerShape> transformer() const { return FindTransformer(model); }
};

Examples RandomBatch(const Workload& workload, c10::Device device, std::uint64_t seed);

// One step on one rank, by the device's clock.
struct StepTimes {
  double compute_seconds = 0;  // All of the step but the wait.
  double wait_seconds = 0;     // From this rank's last gradient until it has the mean gradients.
};

// A model that is trained on one batch, again and again.
class Trainer {
 public:
  Trainer(Platform& platform, const Workload& workload, Examples batch, std::uint64_t seed);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  // Every member of `group` must call it, before the first step. From then on all of them must
  // make each step.
  void Distribute(const Group& group, int bucket_mb);

  // Queues a step.
  void Step();

  // Ends the warm-up, after which a tuned step is a graph. The Reducer times its first 10 steps in
  // a way that cannot be captured, so on a GPU there must have been that many.
  void Settle();

  // Both wait for the latest step.
  double Loss() const { return loss_.item<double>(); }
  StepTimes Times() const;

  const Model& model() const { return model_; }
  const std::optional<DataParallel>& parallel() const { return parallel_; }

 private:
  void QueueStep();

  Platform& platform_;
  bool tuned_;
  Model model_;
  Examples batch_;
  std::unique_ptr<Optimizer> optimizer_;
  std::optional<DataParallel> parallel_;
  at::Tensor loss_;
  std::unique_ptr<Event> started_, computed_, reduced_, finished_;

  // Last, since NCCL does not close a communicator that a graph still uses.
  std::function<void()> graph_;
};

}  // namespace rankbench
