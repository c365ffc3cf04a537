#include "rankbench/benchmarks/training/pinning/tensors.h"

#include <ATen/ops/addcmul.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>

namespace rankbench {

TensorMaker::TensorMaker(const Pipeline& pipeline, c10::Device device)
    : pipeline_(pipeline), device_(device) {
  if (pipeline.sends_floats()) return;
  const auto floats = at::device(device).dtype(at::kFloat);
  converted_ = at::empty(
      {pipeline.batch_size, kImageChannels, pipeline.image_size, pipeline.image_size}, floats);
  scale_ = at::full({1}, kPixelScale, floats);
  shift_ = at::full({1}, kPixelShift, floats);
}

Examples TensorMaker::operator()(const Batch& batch) const {
  const std::int64_t count = std::ssize(batch.samples);
  const std::int64_t size = pipeline_.image_size;
  const at::Tensor labels = ViewOf(batch.labels, {count}, at::kLong, device_);
  if (pipeline_.sends_floats()) {
    return {ViewOf(batch.images, {count, kImageChannels, size, size}, at::kFloat, device_), labels};
  }
  const at::Tensor bytes =
      ViewOf(batch.images, {count, size, size, kImageChannels}, at::kByte, device_);
  at::Tensor images = converted_.narrow(0, 0, count);
  // One kernel reorders, converts and normalizes.
  at::addcmul_out(images, shift_, bytes.permute({0, 3, 1, 2}), scale_);
  return {images, labels};
}

at::Tensor ViewOf(Bytes memory, at::IntArrayRef shape, at::ScalarType type, c10::Device device) {
  // Naming the device saves asking the driver where the memory is.
  return at::for_blob(memory.data(), shape)
      .options(at::device(device).dtype(type))
      .target_device(device)
      .make_tensor();
}

}  // namespace rankbench
