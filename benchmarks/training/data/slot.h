#pragma once

#include <optional>
#include <vector>

#include "rankbench/benchmarks/training/data/workers.h"
#include "rankbench/common/backend/device.h"

namespace rankbench {

// A batch in the device's memory.
struct Batch {
  std::vector<Sample> samples;  // Fewer than the batch size where images were left out.
  Bytes images;                 // In the form that the Pipeline says.
  Bytes labels;                 // An int64 each.
};

// The memory of one batch at every stage of its way to the device.
class Slot {
 public:
  // Throws OutOfMemory, also where memory cannot be pinned.
  Slot(Device& device, const Pipeline& pipeline);

  // The work on the slot's last batch must have been waited for.
  Job& Refill(const std::vector<Sample>& samples);
  const Job& job() const { return job_; }

  // Once the job is done, queues the copies of its good images and of their labels.
  void Send(Stream& stream, const DataSet& data);

  const Batch& batch() const { return batch_; }

 private:
  std::size_t image_bytes_;
  Buffer decoded_;
  std::optional<Buffer> pinned_;
  Buffer host_labels_;
  Buffer images_;
  Buffer labels_;
  Job job_;
  Batch batch_;
};

}  // namespace rankbench
