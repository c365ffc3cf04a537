// ddp_step: a training step under PyTorch's DDP, on more and more ranks.

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rankbench/benchmarks/training/ddp/check.h"
#include "rankbench/benchmarks/training/ddp/sweep.h"
#include "rankbench/benchmarks/training/ddp/table.h"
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

Workload UsualWorkload(const std::string& model, bool on_gpu) {
  if (FindTransformer(model)) return on_gpu ? Workload{model, 8, 1024} : Workload{model, 2, 32};
  return on_gpu ? Workload{model, 32, 224} : Workload{model, 4, 64};
}

std::vector<Workload> Workloads(const Suite& suite, const TrainingOptions& flags,
                                const std::vector<int>& lengths) {
  std::vector<std::string> models = ChooseModels(flags.models, kDdpModels);
  if (suite.quick() && flags.models.empty()) models.resize(1);

  if (suite.core() && flags.models.empty()) {
    std::erase_if(models, [](const auto& model) { return FindTransformer(model).has_value(); });
  }
  std::vector<Workload> workloads;
  for (const std::string& model : models) {
    const bool on_tokens = FindTransformer(model).has_value();
    const Workload usual = UsualWorkload(model, suite.on_gpu());
    for (const int batch_size : OrDefault(flags.batch_sizes, usual.batch_size)) {
      for (const int size : OrDefault(on_tokens ? lengths : flags.image_sizes, usual.size)) {
        workloads.push_back({model, batch_size, size, /*tuned=*/false});
        if (suite.core() || (suite.quick() && !suite.on_gpu())) continue;
        workloads.push_back({model, batch_size, size, /*tuned=*/true});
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
                         .With(workload.transformer() ? "sequence" : "size", workload.size);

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
                     {"total_tokens_per_second", "tokens/s", Better::kHigher, false, "tokens"},
                     {.name = "model_tflops",
                      .unit = "TFLOP/s",
                      .better = Better::kHigher,
                      .headline = true,
                      .title = "arithmetic",
                      .limits = {{.rate = LineRate::kMatrix16Bit}}},
                     {"scaling_efficiency", "", Better::kHigher, false, "scaling efficiency"},
                     {"exposed_comm_ms", "ms", Better::kLower, false, "exposed communication"},
                     {"compute_ms", "ms", Better::kLower, false, "compute", /*slow_factor=*/1.25}},
        .table = TableLayout::kScaling,
        .core = true,
        .layout = DdpTable()};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    DescribeTorch(suite);
    const std::string filter = suite.options().filter.value_or("");
    for (const auto& warning : DescribeForeignModels(flags().models, filter)) suite.Warn(warning);
    const int threads = CoresPerRank(suite.world());
    const int min_steps = MinSteps(suite);
    const std::vector<int> sweep = SweepRanks(suite.world().layout());

    for (const Workload& workload : Workloads(suite, flags(), sequence_lengths())) {
      const bool whole_sweep = !suite.quick() || !workload.tuned;
      if (whole_sweep && !suite.core()) {
        AddCase(suite, registered, {workload, std::nullopt, min_steps, threads}, 1);
      }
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

  void CountRates(benchmark::State& state, const Workload& workload, double seconds) const {
    const double examples = workload.batch_size / seconds;
    state.counters["examples_per_second"] = examples;
    state.counters["total_examples_per_second"] = examples * ranks();
    const auto shape = workload.transformer();
    if (!shape) return;
    const double tokens = examples * workload.size;
    state.counters["tokens_per_second"] = tokens;
    state.counters["total_tokens_per_second"] = tokens * ranks();
    state.counters["model_tflops"] = tokens * shape->FlopPerToken(workload.size) / 1e12;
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
    CountRates(state, row.workload, step.seconds);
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
