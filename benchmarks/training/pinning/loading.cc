#include "rankbench/benchmarks/training/pinning/loading.h"

#include <algorithm>

#include "rankbench/benchmarks/training/optimizers.h"
#include "rankbench/benchmarks/training/pinning/check.h"
#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/benchmarks/training/pinning/nvjpeg_decoder.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// On a GPU a row times at least so many laps of the loader's ring.
constexpr std::int64_t kLaps = 10;
constexpr std::int64_t kQuickLaps = 2;

// Without workers a step may take only a millisecond, and varies with whatever else the host does.
constexpr std::int64_t kSliceStepsWithoutWorkers = 6;

std::unique_ptr<Decoder> MakeDecoder(Backend& backend, const DataSet& data,
                                     const Pipeline& pipeline) {
  if (pipeline.mode != LoadMode::kTunedNvjpeg) {
    return std::make_unique<CpuDecoder>(data, pipeline, AtenResizer());
  }
  if (!backend.gpu()) throw Skip("nvJPEG needs a GPU");
  return MakeNvjpegDecoder(backend, data, pipeline);
}

}  // namespace

Loading::Loading(const Fixture& fixture, const LoadingWork& work)
    : work_(work),
      data_(work.source->data()),
      on_gpu_(fixture.backend().gpu().has_value()),
      epochs_(data_.size(), {fixture.rank(), fixture.ranks()}, work.epochs),
      cache_(HoldTorchCache(fixture.backend())),
      decoder_(MakeDecoder(fixture.backend(), data_, work.pipeline)),
      loader_(fixture.device(), data_, *decoder_, work.pipeline,
              Sampler(data_.size(), {fixture.rank(), fixture.ranks()})),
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
  return {.mode = Mode::kPipelined,
          .operation = [this] { Step(); },
          .wait = [this] { loader_.Finish(); },
          .begin_pass = begin_pass,
          // With the steps so far, the workers have then touched the pages of all slots.
          .warm_up = loader_.ring_size() - std::max<std::int64_t>(at_once, 2),
          .min_iterations = laps * loader_.ring_size(),
          .iterations = epochs_.Steps(work_.pipeline.batch_size),
          .slice_multiple =
              at_once == 0 ? kSliceStepsWithoutWorkers : std::max<std::int64_t>(at_once, 2)};
}

double Loading::Check() const {
  return batch_->samples.empty() ? 0 : CheckBatch(tensors_, batch_->samples, data_, work_.pipeline);
}

void Loading::Step() {
  batch_ = &loader_.Next();
  if (!batch_->samples.empty()) train_(tensors_ = make_tensors_(*batch_));
}

}  // namespace rankbench
