// ddp_step: a training step under PyTorch's DDP, on more and more ranks.

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rankbench/benchmarks/training/ddp/check.h"
#include "rankbench/benchmarks/training/ddp/sweep.h"
#include "rankbench/benchmarks/training/ddp/training.h"
#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/benchmarks/training/training_fixture.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/statistics.h"
#include "rankbench/common/machine/memory.h"

namespace rankbench {
namespace {

std::vector<int> OrDefault(const std::vector<int>& given, int otherwise) {
  return given.empty() ? std::vector{otherwise} : given;
}

int MinSteps(const Suite& suite) {
  const Preset preset = suite.options().preset;
  if (!suite.on_gpu() && preset != Preset::kFull) return 5;
  return preset == Preset::kQuick ? 24 : 30;
}

std::vector<Workload> Workloads(const Suite& suite, const TrainingOptions& flags) {
  std::vector<std::string> models = ChooseModels(flags.models, kDdpModels);
  if (suite.quick() && flags.models.empty()) models.resize(1);

  std::vector<Workload> workloads;
  for (const std::string& model : models) {
    for (const int batch_size : OrDefault(flags.batch_sizes, suite.on_gpu() ? 32 : 4)) {
      for (const int image_size : OrDefault(flags.image_sizes, suite.on_gpu() ? 224 : 64)) {
        workloads.push_back({model, batch_size, image_size, /*tuned=*/false});
        if (suite.quick() && !suite.on_gpu()) continue;
        workloads.push_back({model, batch_size, image_size, /*tuned=*/true});
      }
    }
  }
  return workloads;
}

void AddCase(Suite& suite, const Case& registered, StepCase row, int ranks) {
  const Workload workload = row.workload;
  const Case named = registered.With(workload.model)
                         .With(row.bucket_mb ? "ddp" : "no_ddp")
                         .With(workload.tuned ? "tuned" : "eager")
                         .With("batch", workload.batch_size)
                         .With("size", workload.size);

  const Layout& layout = suite.world().layout();
  std::map<int, int> ranks_on_host;
  for (const int rank : layout.FirstRanks(ranks)) ++ranks_on_host[layout.HostOf(rank)];
  row.hosts = static_cast<int>(ranks_on_host.size());
  row.ranks_on_own_host = ranks_on_host[layout.HostOf(suite.world().rank())];
  if (!suite.on_gpu()) row.resident_bytes = ProcessBytes("VmRSS:").value_or(0);

  Case& added = suite.Add(row.bucket_mb ? named.With("bucket_mb", *row.bucket_mb) : named);
  added.parameter = row;
  added.ranks = ranks;
  added.scales = row.bucket_mb.has_value();
  added.prepare = [workload] {
    CheckModelInput(workload.model, workload.batch_size, workload.size);
  };
}

class DdpStep : public TrainingFixture {
 public:
  // Throttling adds a quarter or more to a rank's own time.
  FamilyInfo Describe() const override {
    return {
        .counters = {TotalThroughput(),
                     {"scaling_efficiency", "", Better::kHigher, false, "scaling efficiency"},
                     {"exposed_comm_ms", "ms", Better::kLower, false, "exposed communication"},
                     {"compute_ms", "ms", Better::kLower, false, "compute", /*slow_factor=*/1.25}},
        .table = TableLayout::kScaling};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    DescribeTorch(suite);
    const int threads = CoresPerRank(suite.world());
    const int min_steps = MinSteps(suite);
    const std::vector<int> sweep = SweepRanks(suite.world().layout());

    for (const Workload& workload : Workloads(suite, flags())) {
      const bool whole_sweep = !suite.quick() || !workload.tuned;
      if (whole_sweep) AddCase(suite, registered, {workload, std::nullopt, min_steps, threads}, 1);
      for (const int bucket_mb : OrDefault(flags().bucket_mb, 25)) {
        for (const int ranks : sweep) {
          if (!whole_sweep && ranks != sweep.back()) continue;
          AddCase(suite, registered, {workload, bucket_mb, min_steps, threads}, ranks);
        }
      }
    }
  }

 protected:
  // All but the last rank to reach an all-reduce also wait for that one, so in each step it is the
  // shortest wait that was communication.
  void CountParts(benchmark::State& state, std::span<const StepTimes> steps) const {
    std::vector<double> computes;
    std::vector<double> negated_waits;
    for (const StepTimes& times : steps) {
      computes.push_back(times.compute_seconds);
      negated_waits.push_back(-times.wait_seconds);
    }
    group().Max(negated_waits);
    if (parameter<StepCase>().bucket_mb) {
      state.counters["exposed_comm_ms"] = -Median(negated_waits) * 1e3;
    }
    CountPerRank(state, "compute_ms", Median(computes) * 1e3);
  }
};

BENCHMARK_DEFINE_F(DdpStep, Train)(benchmark::State& state) {
  const auto& row = parameter<StepCase>();
  auto& training = Keep<Training>(*this, row);
  std::optional<std::string> fault;
  training.Run([&](Trainer& trainer) {
    std::vector<StepTimes> steps;
    const auto read_marks = [&] { steps.push_back(trainer.Times()); };
    const Measurement step = Time(state, {.operation = [&] { trainer.Step(); },
                                          .reset = read_marks,
                                          .min_iterations = row.min_steps});
    read_marks();
    CountParts(state, std::span(steps).last(step.iterations));
    state.counters["examples_per_second"] = row.workload.batch_size / step.seconds;
    state.counters["total_examples_per_second"] = row.workload.batch_size * ranks() / step.seconds;
    state.counters["parameters"] = static_cast<double>(trainer.model().CountParameters());
    if (checks_data()) {
      fault = FindTrainingFault(group(), trainer.Loss(), trainer.model().parameters);
    }
  });
  state.counters["hosts"] = row.hosts;
  const double peak = group().Max(static_cast<double>(training.peak_memory_bytes()));
  if (peak > 0) state.counters["peak_memory_bytes"] = peak;
  if (fault) throw WrongData(*fault);
}
BENCHMARK_REGISTER_F(DdpStep, Train)->Name("ddp_step");

}  // namespace
}  // namespace rankbench
