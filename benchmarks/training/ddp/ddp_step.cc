#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "rankbench/benchmarks/training/ddp/measure.h"
#include "rankbench/benchmarks/training/ddp/sweep.h"
#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/runtime.h"

namespace rankbench {
namespace {

std::vector<int> OrDefault(const std::vector<int>& given, int otherwise) {
  return given.empty() ? std::vector{otherwise} : given;
}

std::vector<Workload> Workloads(const Suite& suite) {
  const TrainingOptions& flags = suite.options().training;
  std::vector<std::string> models = ChooseModels(flags.models, kResNets);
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

void AddCase(Suite& suite, StepCase row, int ranks) {
  const Workload workload = row.workload;
  std::string name = fmt::format(
      "ddp_step/{}/{}/{}/batch:{}/size:{}", workload.model, row.bucket_mb ? "ddp" : "no_ddp",
      workload.tuned ? "tuned" : "eager", workload.batch_size, workload.image_size);
  if (row.bucket_mb) name += fmt::format("/bucket_mb:{}", *row.bucket_mb);

  const Layout& layout = suite.world().layout();
  std::map<int, int> ranks_on_host;
  for (const int rank : layout.FirstRanks(ranks)) ++ranks_on_host[layout.HostOf(rank)];
  row.hosts = static_cast<int>(ranks_on_host.size());
  row.ranks_on_own_host = ranks_on_host[layout.HostOf(suite.world().rank())];

  Case& added = suite.Add(name, [row](Trial& trial) { MeasureStep(trial, row); });
  added.ranks = ranks;
  added.scales = row.bucket_mb.has_value();
  added.prepare = [workload] {
    CheckModelInput(workload.model, workload.batch_size, workload.image_size);
  };
}

void AddDdpStep(Suite& suite) {
  DescribeTorch(suite);
  const int threads = CoresPerRank(suite.world());
  const int min_steps = suite.on_gpu() || suite.options().preset == Preset::kFull ? 30 : 5;
  const std::vector<int> sweep = SweepRanks(suite.world().layout());

  for (const Workload& workload : Workloads(suite)) {
    const bool whole_sweep = !suite.quick() || !workload.tuned;
    if (whole_sweep) AddCase(suite, {workload, std::nullopt, min_steps, threads}, 1);
    for (const int bucket_mb : OrDefault(suite.options().training.bucket_mb, 25)) {
      for (const int ranks : sweep) {
        if (!whole_sweep && ranks != sweep.back()) continue;
        AddCase(suite, {workload, bucket_mb, min_steps, threads}, ranks);
      }
    }
  }
}

RANKBENCH_FAMILY(AddDdpStep);

}  // namespace
}  // namespace rankbench
