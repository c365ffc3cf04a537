#include "rankbench/benchmarks/training/pinning/gpu_resize.h"

namespace rankbench {
namespace {

constexpr unsigned kResizeThreads = 256;

// Few enough that reading the tasks across PCIe costs little, and enough to fill a GPU.
constexpr unsigned kBlocksPerImage = 32;

// A bilinear filter with antialiasing, as in Pillow and ATen: a triangle that is as many input
// pixels wide on each side as the image shrinks, and at least one.
constexpr const char* kResizeSource = R"cuda(
struct Task {
  const unsigned char* planes;
  unsigned char* pixels;
  int width;
  int height;
};

// The input pixels along one axis that make the output pixel at `place`.
struct Window {
  __device__ Window(int place, int input, int output) {
    const float scale = float(input) / output;
    const float reach = fmaxf(scale, 1);
    centre = scale * (place + 0.5f);
    slope = 1 / reach;
    first = max(int(centre - reach + 0.5f), 0);
    end = min(int(centre + reach + 0.5f), input);
  }

  __device__ float Weight(int i) const { return fmaxf(1 - fabsf(i + 0.5f - centre) * slope, 0); }

  float centre, slope;
  int first, end;
};

extern "C" __global__ void Resize(const Task* tasks, unsigned blocks_per_image, int size) {
  __shared__ Task task;
  if (threadIdx.x == 0) task = tasks[blockIdx.x / blocks_per_image];
  __syncthreads();
  const int plane = task.width * task.height;
  const long long stride = blocks_per_image * blockDim.x;
  for (long long pixel = blockIdx.x % blocks_per_image * blockDim.x + threadIdx.x;
       pixel < 1LL * size * size; pixel += stride) {
    const Window rows(pixel / size, task.height, size);
    const Window columns(pixel % size, task.width, size);
    float sums[3] = {};
    float total = 0;
    for (int y = rows.first; y < rows.end; ++y) {
      const unsigned char* line = task.planes + y * task.width;
      for (int x = columns.first; x < columns.end; ++x) {
        const float weight = rows.Weight(y) * columns.Weight(x);
        total += weight;
        for (int c = 0; c < 3; ++c) sums[c] += weight * line[c * plane + x];
      }
    }
    for (int c = 0; c < 3; ++c) task.pixels[3 * pixel + c] = fminf(sums[c] / total + 0.5f, 255);
  }
}
)cuda";

}  // namespace

GpuResizer::GpuResizer(Device& device, int size)
    : size_(size), program_(device.Compile(kResizeSource)), kernel_(program_->Find("Resize")) {}

void GpuResizer::Resize(std::span<const Task> tasks, void* stream) const {
  const Grid grid = {static_cast<unsigned>(tasks.size()) * kBlocksPerImage, kResizeThreads};
  kernel_(grid, stream, tasks.data(), kBlocksPerImage, size_);
}

}  // namespace rankbench
