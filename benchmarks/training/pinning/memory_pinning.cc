// memory_pinning trains a model on image files, with and without pinned memory. data_loading runs
// the same pipelines up to the device.

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <set>

#include "rankbench/benchmarks/training/data/loader.h"
#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/optimizers.h"
#include "rankbench/benchmarks/training/pinning/check.h"
#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/benchmarks/training/pinning/nvjpeg_decoder.h"
#include "rankbench/benchmarks/training/pinning/sweep.h"
#include "rankbench/benchmarks/training/pinning/table.h"
#include "rankbench/benchmarks/training/pinning/tensors.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/benchmarks/training/training_fixture.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// A row's loader and model, which are kept between repetitions. It is used inside RunWithTorch.
class Loading {
 public:
  // Throws Skip where the row does not fit.
  Loading(const Fixture& fixture, const LoadingWork& work);

  // Starts the pipeline, and returns the timing of its steps.
  Timing Start();

  // Compares the last batch with its files, and returns its pixel error. Throws WrongData.
  double Check() const;

  Loader& loader() { return loader_; }
  const Decoder& decoder() const { return *decoder_; }
  std::int64_t parameters() const { return parameters_; }  // Zero without a model.

 private:
  void Step();

  LoadingWork work_;
  const DataSet& data_;
  bool on_gpu_;
  Sampler epochs_;
  Lease cache_;
  std::unique_ptr<Decoder> decoder_;
  Loader loader_;
  TensorMaker make_tensors_;
  std::function<void(const Examples&)> train_;
  std::int64_t parameters_ = 0;
  const Batch* batch_ = nullptr;
  Examples tensors_;
};

// On a GPU a row times at least so many laps of the loader's ring.
constexpr std::int64_t kLaps = 10;
constexpr std::int64_t kQuickLaps = 2;

// Without workers a step may take only a millisecond, and varies with whatever else the host does.
constexpr std::int64_t kSliceStepsWithoutWorkers = 6;
constexpr std::int64_t kGpuSliceStepsWithoutWorkers = 24;

std::unique_ptr<Decoder> MakeDecoder(Backend& backend, const DataSet& data,
                                     const Pipeline& pipeline) {
  if (pipeline.mode != LoadMode::kTunedNvjpeg) {
    return std::make_unique<CpuDecoder>(data, pipeline, AtenResizer());
  }
  if (!backend.gpu()) throw Skip("nvJPEG needs a GPU");
  return MakeNvjpegDecoder(backend, data, pipeline);
}

Loading::Loading(const Fixture& fixture, const LoadingWork& work)
    : work_(work),
      data_(work.source->data()),
      on_gpu_(fixture.backend().gpu().has_value()),
      epochs_(data_.size(), {fixture.rank(), fixture.ranks()}, work.epochs),
      cache_(HoldTorchCache(fixture.backend())),
      decoder_(MakeDecoder(fixture.backend(), data_, work.pipeline)),
      loader_(fixture.device(), data_, *decoder_, work.pipeline,
              Sampler(data_.size(), {fixture.rank(), fixture.ranks()}, std::nullopt, work.seed)),
      make_tensors_(work.pipeline, TorchDevice(fixture.backend())),
      train_([](const Examples& /*batch*/) {}) {
  if (!work.model.empty()) {
    const Model model = MakeModel({work.model, work.pipeline.image_size, work.source->classes(),
                                   TorchDevice(fixture.backend())});
    parameters_ = model.CountParameters();
    train_ = [model, sgd = Sgd(model.parameters, {})](const Examples& batch) mutable {
      sgd.ZeroGradients();
      model.Loss(batch).backward();
      sgd.Step();
    };
  }
  // A rank that runs out of memory must do so before Time, where the others would wait for it.
  Step();
  // cuDNN plans anew for each size of batch, and the first mode would pay for all.
  const auto remainder = static_cast<std::int64_t>(epochs_.Remainder(work.pipeline.batch_size));
  if (remainder > 0 && remainder < std::ssize(batch_->samples)) {
    train_({tensors_.inputs.narrow(0, 0, remainder), tensors_.labels.narrow(0, 0, remainder)});
  }
  loader_.Finish();
}

// Batches that the workers begin together also end together. Those are taken before the clock
// starts, and a slice has a multiple of so many.
Timing Loading::Start() {
  const std::int64_t at_once = loader_.batches_at_once();
  for (std::int64_t step = 1; step < at_once && !work_.epochs; ++step) Step();
  loader_.Finish();
  const auto begin_pass = [this] {
    if (work_.epochs) loader_.Restart(epochs_);
    loader_.TakeTally();
  };
  const std::int64_t laps = !on_gpu_ ? 1 : work_.quick ? kQuickLaps : kLaps;
  const std::int64_t alone = on_gpu_ ? kGpuSliceStepsWithoutWorkers : kSliceStepsWithoutWorkers;
  return {.mode = Mode::kPipelined,
          .operation = [this] { Step(); },
          .wait = [this] { loader_.Finish(); },
          .begin_pass = begin_pass,
          // With the steps so far, the workers have then touched the pages of all slots.
          .warm_up = loader_.ring_size() - std::max<std::int64_t>(at_once, 2),
          .min_iterations = laps * loader_.ring_size(),
          .iterations = epochs_.Steps(work_.pipeline.batch_size),
          .slice_multiple = at_once == 0 ? alone : std::max<std::int64_t>(at_once, 2),
          .slices_seconds = work_.slices_seconds};
}

double Loading::Check() const {
  return batch_->samples.empty() ? 0 : CheckBatch(tensors_, batch_->samples, data_, work_.pipeline);
}

void Loading::Step() {
  batch_ = &loader_.Next();
  if (!batch_->samples.empty()) train_(tensors_ = make_tensors_(*batch_));
}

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
            .table = TableLayout::kModes,
            .core = true,
            .layout = LoadingTable()};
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
