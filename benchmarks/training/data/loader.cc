#include "rankbench/benchmarks/training/data/loader.h"

#include <chrono>
#include <exception>

namespace rankbench {

Loader::Loader(Device& device, const DataSet& data, Decoder& decoder, const Pipeline& pipeline,
               Sampler sampler)
    : stream_(device.stream()),
      data_(data),
      pipeline_(pipeline),
      sampler_(std::move(sampler)),
      copy_stream_(pipeline.mode >= LoadMode::kOverlapped ? device.NewStream() : nullptr),
      workers_(decoder, pipeline) {
  const std::size_t pieces =
      (pipeline.batch_size + decoder.piece_size() - 1) / decoder.piece_size();
  const std::size_t size = kFixedSlots + (pipeline.workers + pieces - 1) / pieces;
  while (ring_.size() < size) ring_.push_back({Slot(device, pipeline)});
}

Loader::~Loader() {
  try {
    if (copy_stream_) copy_stream_->Wait();
    stream_.Wait();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed device runs nothing.
  }
}

const Batch& Loader::Next() {
  Stage& stage = At(taken_);
  stage.start = stream_.Record();
  if (head_start_) {
    At(taken_ - 1).end = stage.start;
  } else {
    head_start_ = workers_.jobs_done() - taken_;
  }
  Recycle();
  workers_.Wait(stage.slot.job());
  stage.ready = stream_.Record();
  Deliver(stage);
  stage.copied = stream_.Record();
  ++taken_;
  for (const DecodeItem& item : stage.slot.job().items) {
    if (!item.fault.empty()) faults_.emplace(item.sample, item.fault);
  }
  return stage.slot.batch();
}

void Loader::Finish() {
  if (!head_start_) return;
  Stage& last = At(taken_ - 1);
  last.end = stream_.Record();
  Recycle();
  Settle(last);
  const auto idle_since = std::chrono::steady_clock::now();
  workers_.WaitUntilDone(taken_ + *std::exchange(head_start_, std::nullopt));
  tally_.data_wait_seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - idle_since).count();
}

void Loader::Pause() {
  Finish();
  workers_.SkipUntilDone(submitted_);
  if (copy_stream_) copy_stream_->Wait();
  sent_ = taken_ = retired_ = submitted_;
}

void Loader::Restart(Sampler sampler) {
  Pause();
  sampler_ = std::move(sampler);
}

// Hands the workers every slot but the last one taken, which the device may work on while the next
// is copied.
void Loader::Recycle() {
  for (; retired_ < taken_ - 1; ++retired_) Settle(At(retired_));
  for (; submitted_ < retired_ + ring_size(); ++submitted_) {
    workers_.Submit(At(submitted_).slot.Refill(sampler_.Next(pipeline_.batch_size)));
  }
}

// Waits until the device is through with the batch, its copy included.
void Loader::Settle(Stage& stage) {
  if (!stage.end) return;
  tally_.compute_seconds += std::exchange(stage.end, nullptr)->SecondsSince(*stage.copied);
  tally_.copy_seconds += stage.copied->SecondsSince(*stage.ready);
  tally_.data_wait_seconds += stage.ready->SecondsSince(*stage.start);
  tally_.examples += std::ssize(stage.slot.batch().samples);
  tally_.samples += std::ssize(stage.slot.job().items);
}

void Loader::Deliver(Stage& stage) {
  if (!copy_stream_) {
    stage.slot.Send(stream_, data_);
    if (pipeline_.mode == LoadMode::kPageable) stream_.Wait();
    return;
  }
  // This batch and, if it is ready, the next.
  for (; sent_ < taken_ + 2 && workers_.IsDone(At(sent_).slot.job()); ++sent_) {
    At(sent_).slot.Send(*copy_stream_, data_);
    At(sent_).sent = copy_stream_->Record();
  }
  stream_.After(*stage.sent);
}

}  // namespace rankbench
