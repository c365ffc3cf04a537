#include "rankbench/benchmarks/training/data/slot.h"

#include <cstdint>

namespace rankbench {
namespace {

Memory WhereWorkersWrite(LoadMode mode) {
  if (mode == LoadMode::kTuned) return Memory::kPinned;
  return mode == LoadMode::kTunedNvjpeg ? Memory::kDevice : Memory::kPageable;
}

}  // namespace

Slot::Slot(Device& device, const Pipeline& pipeline)
    : image_bytes_(pipeline.image_bytes()),
      decoded_(
          device.Allocate(WhereWorkersWrite(pipeline.mode), pipeline.batch_size * image_bytes_)),
      host_labels_(device.Allocate(
          pipeline.mode == LoadMode::kPageable ? Memory::kPageable : Memory::kPinned,
          pipeline.batch_size * sizeof(std::int64_t))),
      images_(device.Allocate(Memory::kDevice, decoded_.bytes().size())),
      labels_(device.Allocate(Memory::kDevice, host_labels_.bytes().size())) {
  job_.decoded = decoded_.bytes();
  if (pipeline.mode == LoadMode::kPinned || pipeline.mode == LoadMode::kOverlapped) {
    job_.pinned = pinned_.emplace(device.Allocate(Memory::kPinned, job_.decoded.size())).bytes();
  }
}

Job& Slot::Refill(const std::vector<Sample>& samples) {
  job_.items.clear();
  for (const Sample sample : samples) job_.items.push_back({sample});
  return job_;
}

void Slot::Send(Stream& stream, const DataSet& data) {
  const ConstBytes source = pinned_ ? job_.pinned : job_.decoded;
  const std::vector<DecodeItem>& items = job_.items;
  auto* const labels = reinterpret_cast<std::int64_t*>(host_labels_.bytes().data());
  std::vector<Sample>& samples = batch_.samples;
  samples.clear();
  // One copy for each run of good images, which closes the gaps between them.
  for (std::size_t first = 0, end = 0; first < items.size(); first = ++end) {
    const std::size_t place = samples.size();
    for (; end < items.size() && items[end].fault.empty(); ++end) {
      labels[samples.size()] = data.LabelOf(items[end].sample);
      samples.push_back(items[end].sample);
    }
    if (const std::size_t bytes = (end - first) * image_bytes_; bytes > 0) {
      stream.Copy(images_.bytes().subspan(place * image_bytes_, bytes),
                  source.subspan(first * image_bytes_, bytes));
    }
  }
  batch_.images = images_.bytes().first(samples.size() * image_bytes_);
  batch_.labels = labels_.bytes().first(samples.size() * sizeof(std::int64_t));
  if (!samples.empty()) {
    stream.Copy(batch_.labels, host_labels_.bytes().first(batch_.labels.size()));
  }
}

}  // namespace rankbench
