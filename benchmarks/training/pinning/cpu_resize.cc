#include "rankbench/benchmarks/training/pinning/cpu_resize.h"

#include <ATen/Parallel.h>
#include <ATen/ops/_upsample_bilinear2d_aa.h>
#include <ATen/ops/from_blob.h>

#include <mutex>

namespace rankbench {
namespace {

// Channels last, for which ATen has a vectorized kernel that writes straight into the result.
at::Tensor View(const std::uint8_t* pixels, std::int64_t width, std::int64_t height) {
  return at::from_blob(const_cast<std::uint8_t*>(pixels), {1, kImageChannels, height, width},
                       {kImageChannels * height * width, 1, kImageChannels * width, kImageChannels},
                       at::kByte);
}

void Resize(const Image& image, int size, std::uint8_t* out) {
  at::Tensor resized = View(out, size, size);
  at::_upsample_bilinear2d_aa_out(resized, View(image.pixels.data(), image.width, image.height),
                                  {size, size}, /*align_corners=*/false);
}

// Or each worker would start a team of threads. A thread that has used ATen keeps its number,
// whatever other threads set later.
void WorkAlone() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  at::internal::lazy_init_num_threads();
  at::set_num_threads(1);
}

}  // namespace

Resizer AtenResizer() { return {.resize = Resize, .start_thread = WorkAlone}; }

}  // namespace rankbench
