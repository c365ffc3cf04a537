#include "rankbench/benchmarks/training/pinning/measure.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "rankbench/benchmarks/training/data/loader.h"
#include "rankbench/benchmarks/training/models/model.h"
#include "rankbench/benchmarks/training/pinning/check.h"
#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/benchmarks/training/pinning/nvjpeg_decoder.h"
#include "rankbench/benchmarks/training/pinning/tensors.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/benchmarks/training/sgd.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

constexpr std::int64_t kRingsInATrial = 10;

using Consumer = std::function<void(const Examples&)>;

Consumer MakeTrainer(Trial& trial, const ModelSpec& spec) {
  const Model model = MakeModel(spec);
  trial.Count("parameters", static_cast<double>(model.CountParameters()));
  return [model, sgd = Sgd(model.parameters, {})](const Examples& batch) mutable {
    sgd.ZeroGradients();
    model.Loss(batch).backward();
    sgd.Step();
  };
}

std::unique_ptr<Decoder> MakeDecoder(Backend& backend, const DataSet& data,
                                     const Pipeline& pipeline) {
  if (pipeline.mode != LoadMode::kTunedNvjpeg) {
    return std::make_unique<CpuDecoder>(data, pipeline, AtenResizer());
  }
  if (!backend.gpu()) throw Skip("nvJPEG needs a GPU");
  return MakeNvjpegDecoder(backend, data, pipeline);
}

// Every rank must call it. Names the images that any rank left out, and counts each once.
void ReportFaults(Trial& trial, Source& source, const Loader& loader) {
  std::string own;
  for (const auto& [sample, cause] : loader.faults()) {
    own += Printable(source.data().PathOf(sample) + ": " + cause) + '\n';
  }
  std::set<std::string> faults;
  for (const std::string& lines : trial.group().Gather(own)) {
    for (const std::string_view line : Split(lines, '\n')) {
      if (!line.empty()) faults.emplace(line);
    }
  }
  for (const std::string& fault : faults) source.ReportFault(fault);
  trial.Count("images_left_out", static_cast<double>(faults.size()));
}

// Every rank must call it. The parts of a step are means over the ranks.
void ReportSpeed(Trial& trial, const DataSet& data, const Measurement& measured,
                 const Tally& tally) {
  const Group& group = trial.group();
  const auto steps = static_cast<double>(measured.iterations);
  const double examples = group.Sum(static_cast<double>(tally.examples));
  if (examples == 0) throw Skip("none of the images could be decoded");
  const double total_rate = examples / (steps * measured.seconds);
  trial.Count("total_examples_per_second", total_rate);
  trial.Count("examples_per_second", total_rate / group.size());
  const double epochs =
      group.Sum(static_cast<double>(tally.samples)) / static_cast<double>(data.size());
  trial.Count("epoch_seconds", steps * measured.seconds / epochs);
  const double to_ms = 1e3 / steps / group.size();
  trial.Count("data_wait_ms", group.Sum(tally.data_wait_seconds) * to_ms);
  trial.Count("copy_ms", group.Sum(tally.copy_seconds) * to_ms);
  trial.Count("compute_ms", group.Sum(tally.compute_seconds) * to_ms);
}

// So that a fall back is never taken for the speed of the JPEG engines.
void ReportGpuUse(Trial& trial, GpuUse use) {
  trial.Count("gpu_decoded_share", use.share);
  std::vector<std::string> remarks;
  if (!use.engines) remarks.emplace_back("without JPEG engines");
  if (const long percent = std::lround((1 - use.share) * 100); percent > 0) {
    remarks.push_back(std::to_string(percent) + "% decoded on the CPU");
  }
  trial.SetLabel(Join(remarks, ", "));
}

void Measure(Trial& trial, Source& source, const LoadingWork& work) {
  const Pipeline& pipeline = work.pipeline;
  const DataSet& data = source.data();
  const c10::Device device = TorchDevice(trial.backend());
  const Shard shard = {trial.rank(), trial.ranks()};
  const std::unique_ptr<Decoder> decoder = MakeDecoder(trial.backend(), data, pipeline);
  Loader loader(trial.device(), data, *decoder, pipeline, Sampler(data.size(), shard));
  const TensorMaker make_tensors(pipeline, device);
  Consumer consume = [](const Examples&) {};
  if (!work.model.empty()) {
    consume = MakeTrainer(trial, {work.model, pipeline.image_size, source.classes(), device});
  }

  const Sampler timed_sampler(data.size(), shard, work.epochs);
  const Batch* batch = nullptr;
  Examples tensors;
  Timing timing = {.mode = Mode::kPipelined};
  timing.operation = [&] {
    batch = &loader.Next();
    if (!batch->samples.empty()) consume(tensors = make_tensors(*batch));
  };
  timing.wait = [&] { loader.Finish(); };
  timing.begin_pass = [&] {
    if (work.epochs) loader.Restart(timed_sampler);
    loader.TakeTally();
  };
  timing.iterations = timed_sampler.Steps(pipeline.batch_size);
  timing.min_iterations = loader.ring_size();
  if (device.is_cuda()) {
    timing.warm_up = 2 * loader.ring_size();
    timing.min_iterations *= kRingsInATrial;
  }

  // A rank that runs out of memory must do so before Time, where the others would wait for it.
  timing.operation();
  // cuDNN plans anew for each size of batch, and the first mode would pay for all.
  const auto remainder = static_cast<std::int64_t>(timed_sampler.Remainder(pipeline.batch_size));
  if (remainder > 0 && remainder < std::ssize(batch->samples)) {
    consume({tensors.images.narrow(0, 0, remainder), tensors.labels.narrow(0, 0, remainder)});
  }
  loader.Finish();
  const Measurement measured = trial.Time(timing);

  ReportFaults(trial, source, loader);
  ReportSpeed(trial, data, measured, loader.TakeTally());
  if (const auto use = decoder->gpu_use()) ReportGpuUse(trial, *use);
  trial.Count("ring_batches", static_cast<double>(loader.ring_size()));
  trial.Count("pixel_error",
              batch->samples.empty() ? 0 : CheckBatch(tensors, batch->samples, data, pipeline));
}

}  // namespace

void MeasureLoading(Trial& trial, Source& source, const LoadingWork& work) {
  // On the host, the model computes on the cores that the workers leave.
  const int threads = std::max(work.cores - work.pipeline.workers, 1);
  RunWithTorch(trial.backend(), threads, [&] { Measure(trial, source, work); });
}

}  // namespace rankbench
