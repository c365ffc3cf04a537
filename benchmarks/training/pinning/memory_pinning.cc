// memory_pinning trains a model on image files, with and without pinned memory. data_loading runs
// the same pipelines up to the device.

#include <algorithm>
#include <cmath>
#include <set>

#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/pinning/loading.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/benchmarks/training/training_fixture.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

// Every rank must call it. Names the images that any rank left out, and counts each once.
void ReportFaults(benchmark::State& state, const Group& group, Source& source,
                  const Loader& loader) {
  std::string own;
  for (const auto& [sample, cause] : loader.faults()) {
    own += Printable(source.data().PathOf(sample) + ": " + cause) + '\n';
  }
  std::set<std::string> faults;
  for (const std::string& lines : group.Gather(own)) {
    for (const std::string_view line : Split(lines, '\n')) {
      if (!line.empty()) faults.emplace(line);
    }
  }
  for (const std::string& fault : faults) source.ReportFault(fault);
  state.counters["images_left_out"] = static_cast<double>(faults.size());
}

// Every rank must call it. The parts of a step are means over the ranks.
void ReportSpeed(benchmark::State& state, const Group& group, const DataSet& data,
                 const Measurement& measured, const Tally& tally) {
  const auto steps = static_cast<double>(measured.iterations);
  const double examples = group.Sum(static_cast<double>(tally.examples));
  if (examples == 0) throw Skip("none of the images could be decoded");
  const double total_rate = examples / (steps * measured.seconds);
  state.counters["total_examples_per_second"] = total_rate;
  state.counters["examples_per_second"] = total_rate / group.size();
  const double epochs =
      group.Sum(static_cast<double>(tally.samples)) / static_cast<double>(data.size());
  state.counters["epoch_seconds"] = steps * measured.seconds / epochs;
  const double to_ms = 1e3 / steps / group.size();
  state.counters["data_wait_ms"] = group.Sum(tally.data_wait_seconds) * to_ms;
  state.counters["copy_ms"] = group.Sum(tally.copy_seconds) * to_ms;
  state.counters["compute_ms"] = group.Sum(tally.compute_seconds) * to_ms;
}

// So that a fall back is never taken for the speed of the JPEG engines.
void ReportGpuUse(benchmark::State& state, GpuUse use) {
  state.counters["gpu_decoded_share"] = use.share;
  std::vector<std::string> remarks;
  if (!use.engines) remarks.emplace_back("without JPEG engines");
  if (const long percent = std::lround((1 - use.share) * 100); percent > 0) {
    remarks.push_back(std::to_string(percent) + "% decoded on the CPU");
  }
  state.SetLabel(Join(remarks, ", "));
}

class LoadingFixture : public TrainingFixture {
 public:
  FamilyInfo Describe() const override {
    return {.counters = {TotalThroughput(),
                         {"data_wait_ms", "ms", Better::kLower, false, "waiting for data"},
                         {"copy_ms", "ms", Better::kLower, false, "copy"},
                         {"compute_ms", "ms", Better::kLower, false, "compute"}},
            .table = TableLayout::kModes};
  }

 protected:
  void Measure(benchmark::State& state) {
    const auto& work = parameter<LoadingWork>();
    // On the host, the model computes on the cores that the workers leave.
    RunWithTorch(backend(), std::max(work.cores - work.pipeline.workers, 1), [&] {
      auto& loading = Keep<Loading>(*this, work);
      Loader& loader = loading.loader();
      const Measurement measured = Time(state, loading.Start());
      loader.Pause();  // Or its workers would run during the next benchmark.

      ReportFaults(state, group(), *work.source, loader);
      ReportSpeed(state, group(), work.source->data(), measured, loader.TakeTally());
      if (const auto use = loading.decoder().gpu_use()) ReportGpuUse(state, *use);
      if (!work.model.empty()) {
        state.counters["parameters"] = static_cast<double>(loading.parameters());
      }
      state.counters["ring_batches"] = static_cast<double>(loader.ring_size());
      if (checks_data()) state.counters["pixel_error"] = loading.Check();
    });
  }
};

class MemoryPinning : public LoadingFixture {
  void AddCases(Suite& suite, const Case& registered) override {
    std::vector<std::string> models = ChooseModels(flags().models, kPlainNets);
    if (suite.quick() && flags().models.empty()) models.resize(1);
    AddLoadingCases(suite, registered, flags(), models);
  }
};

BENCHMARK_DEFINE_F(MemoryPinning, Train)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(MemoryPinning, Train)->Name("memory_pinning");

class DataLoading : public LoadingFixture {
  void AddCases(Suite& suite, const Case& registered) override {
    AddLoadingCases(suite, registered, flags(), /*models=*/{""});
  }
};

BENCHMARK_DEFINE_F(DataLoading, Load)(benchmark::State& state) { Measure(state); }
BENCHMARK_REGISTER_F(DataLoading, Load)->Name("data_loading");

}  // namespace
}  // namespace rankbench
