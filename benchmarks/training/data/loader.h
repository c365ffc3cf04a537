#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/benchmarks/training/data/sampler.h"
#include "rankbench/benchmarks/training/data/slot.h"
#include "rankbench/benchmarks/training/data/workers.h"

namespace rankbench {

// Where the main stream's time went. The three times add up to the whole.
struct Tally {
  std::int64_t examples = 0;
  std::int64_t samples = 0;      // The examples, and the images that were left out.
  double data_wait_seconds = 0;  // Idle, with no batch ready.
  double copy_seconds = 0;       // Copying, or waiting for a copy on another stream.
  double compute_seconds = 0;    // From a batch's arrival to the end of the work queued on it.
};

// Brings batches to the device through a ring of slots, which is all the memory it uses. One thread
// makes all calls, and only that thread touches the device.
class Loader {
 public:
  // Loads nothing before the first Next. Throws Skip, such as where memory cannot be pinned.
  Loader(Device& device, const DataSet& data, Decoder& decoder, const Pipeline& pipeline,
         Sampler sampler);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  std::int64_t ring_size() const { return static_cast<std::int64_t>(ring_.size()); }

  // The batch is for work that is queued on the device's main stream before the next call. It is
  // empty once the sampler has ended.
  const Batch& Next();

  // Ends a pass, which began with the first Next after the last pass. Waits for the main stream,
  // and until the workers have made as many batches during the pass as it took, so that it gains
  // nothing from those they made before. The last batch stays valid.
  void Finish();

  // The batches that the workers make at the same time.
  std::int64_t batches_at_once() const { return ring_size() - kFixedSlots; }

  // Both drop what was prefetched. Nothing is loaded until the next Next.
  void Pause();
  void Restart(Sampler sampler);

  // Of the passes finished since the last call.
  Tally TakeTally() { return std::exchange(tally_, {}); }

  // The cause for each sample that was left out of a batch.
  const std::map<Sample, std::string>& faults() const { return faults_; }

 private:
  // Two batches are with the device, one is being copied and one pinned, and one is to spare for a
  // slow image. The ring's other slots keep the workers busy.
  static constexpr std::int64_t kFixedSlots = 5;

  struct Stage {
    Slot slot;
    std::unique_ptr<Event> sent;  // On the copy stream.
    // On the main stream. A batch's end is the next one's start.
    std::shared_ptr<Event> start, ready, copied, end;
  };

  Stage& At(std::int64_t batch) { return ring_[batch % ring_size()]; }
  void Recycle();
  void Settle(Stage& stage);
  void Deliver(Stage& stage);

  Stream& stream_;
  const DataSet& data_;
  Pipeline pipeline_;
  Sampler sampler_;
  std::vector<Stage> ring_;
  std::unique_ptr<Stream> copy_stream_;

  // Counts of batches, each at least the one after it.
  std::int64_t submitted_ = 0;
  std::int64_t sent_ = 0;  // Where there is a copy stream.
  std::int64_t taken_ = 0;
  std::int64_t retired_ = 0;

  std::optional<std::int64_t> head_start_;  // During a pass: the batches ready at its start.
  Tally tally_;
  std::map<Sample, std::string> faults_;

  Workers workers_;  // Last, so that they end before the ring does.
};

}  // namespace rankbench
