#include "rankbench/benchmarks/training/ddp/trainer.h"

#include <ATen/autocast_mode.h>
#include <c10/util/ScopeExit.h>

#include "rankbench/benchmarks/training/models/layers.h"

namespace rankbench {
namespace {

constexpr int kClasses = 1000;

// cuBLAS's fastest kernels need aligned rows, which GPT-2's 50,257 logits are not.
constexpr int kAlignedValues = 64;

c10::MemoryFormat FormatOf(const Workload& workload) {
  return workload.tuned ? c10::MemoryFormat::ChannelsLast : c10::MemoryFormat::Contiguous;
}

std::unique_ptr<Optimizer> OptimizerFor(const Workload& workload, const Model& model) {
  const bool fused = workload.tuned;
  if (workload.transformer()) {
    return std::make_unique<AdamW>(model.parameters,
                                   AdamWSettings{.learning_rate = 1e-4, .fused = fused});
  }
  return std::make_unique<Sgd>(model.parameters, SgdSettings{.weight_decay = 1e-4, .fused = fused});
}

// These two change a setting of LibTorch until their result is destroyed.

[[nodiscard]] auto AutotuneConvolutions(bool enabled) {
  const bool before = at::globalContext().benchmarkCuDNN();
  at::globalContext().setBenchmarkCuDNN(enabled);
  return c10::make_scope_exit([before] { at::globalContext().setBenchmarkCuDNN(before); });
}

[[nodiscard]] auto AutocastToBFloat16(c10::DeviceType device, bool enabled) {
  const bool was_enabled = at::autocast::is_autocast_enabled(device);
  const at::ScalarType type = at::autocast::get_autocast_dtype(device);
  at::autocast::set_autocast_enabled(device, enabled);
  at::autocast::set_autocast_dtype(device, at::kBFloat16);
  return c10::make_scope_exit([=] {
    at::autocast::clear_cache();
    at::autocast::set_autocast_enabled(device, was_enabled);
    at::autocast::set_autocast_dtype(device, type);
  });
}

}  // namespace

Examples RandomBatch(const Workload& workload, c10::Device device, std::uint64_t seed) {
  const at::Generator generator = SeededGenerator(device, seed);
  if (const auto shape = workload.transformer()) {
    const auto tokens = [&] {
      return at::empty({workload.batch_size, workload.size}, at::device(device).dtype(at::kLong))
          .random_(shape->vocabulary, generator);
    };
    return {tokens(), tokens()};
  }
  const at::Tensor images = at::empty({workload.batch_size, 3, workload.size, workload.size},
                                      at::TensorOptions(device), FormatOf(workload));
  const at::Tensor labels = at::empty(workload.batch_size, images.options().dtype(at::kLong));
  return {images.normal_(0, 1, generator), labels.random_(kClasses, generator)};
}

Trainer::Trainer(Platform& platform, const Workload& workload, Examples batch, std::uint64_t seed)
    : platform_(platform),
      tuned_(workload.tuned),
      model_(MakeModel({.name = workload.model,
                        .size = workload.size,
                        .classes = kClasses,
                        .device = platform.device(),
                        .format = FormatOf(workload),
                        .seed = seed,
                        .vocabulary_multiple = tuned_ ? kAlignedValues : 1})),
      batch_(std::move(batch)),
      optimizer_(OptimizerFor(workload, model_)) {}

void Trainer::Distribute(const Group& group, int bucket_mb) {
  parallel_.emplace(platform_, group, model_.parameters, bucket_mb, /*bucket_views=*/tuned_);
}

void Trainer::Step() {
  graph_ ? graph_() : platform_.Run([this] { QueueStep(); });
}

void Trainer::Settle() {
  optimizer_->ZeroGradients();
  platform_.ResetPeakMemory();
  if (tuned_) graph_ = platform_.Capture([this] { QueueStep(); });
}

StepTimes Trainer::Times() const {
  const double wait = parallel_ ? reduced_->SecondsSince(*computed_) : 0;
  return {.compute_seconds = finished_->SecondsSince(*started_) - wait, .wait_seconds = wait};
}

void Trainer::QueueStep() {
  const auto autotune = AutotuneConvolutions(tuned_);
  started_ = platform_.Mark();
  optimizer_->ZeroGradients();
  if (parallel_) parallel_->BeforeForward();
  const at::Tensor loss = [&] {
    const auto autocast = AutocastToBFloat16(platform_.device().type(), tuned_);
    return model_.Loss(batch_);
  }();
  if (parallel_) {
    parallel_->Backward(loss, [this] { computed_ = platform_.Mark(); });
    reduced_ = platform_.Mark();
  } else {
    loss.backward();
  }
  optimizer_->Step();
  loss_ = loss.detach();
  finished_ = platform_.Mark();
}

}  // namespace rankbench
