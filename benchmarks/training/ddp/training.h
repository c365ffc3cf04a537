#pragma once

#include <optional>

#include "rankbench/benchmarks/training/ddp/trainer.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// One row of ddp_step.
struct StepCase {
  Workload workload;
  std::optional<int> bucket_mb;  // Empty without DDP.
  int min_steps = 1;
  int threads = 1;
  int hosts = 1;
  int ranks_on_own_host = 1;
  std::size_t resident_bytes = 0;  // On the host backend: the process before any benchmark.
};

// A row's trainer, connected and warmed up, which is kept between repetitions.
class Training {
 public:
  // Every rank must call it. Throws Skip where the row does not fit.
  Training(const Fixture& fixture, const StepCase& row);

  // Runs `steps` with LibTorch, on every rank.
  void Run(const std::function<void(Trainer&)>& steps);

  // Over the first Run, after which other benchmarks' memory would count too. Zero if unknown.
  std::size_t peak_memory_bytes() const { return peak_memory_bytes_.value_or(0); }

 private:
  void RunAlone(const std::function<void()>& work);
  void RunTogether(const std::function<void()>& work);
  void MakeTrainer();
  void Rehearse();
  void WarmUp(int steps);

  const Fixture& fixture_;
  StepCase row_;
  c10::Device device_;
  Lease cache_;
  std::unique_ptr<Platform> platform_;
  std::optional<Trainer> trainer_;
  std::optional<std::size_t> peak_memory_bytes_;
};

}  // namespace rankbench
