#include "rankbench/benchmarks/training/pinning/nvjpeg_decoder.h"

#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>

#include <algorithm>
#include <atomic>
#include <deque>

#include "rankbench/benchmarks/training/data/files.h"
#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/benchmarks/training/pinning/gpu_resize.h"
#include "rankbench/benchmarks/training/pinning/nvjpeg_pool.h"
#include "rankbench/benchmarks/training/pinning/tensors.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// What a worker hands to nvJPEG at once. A hundred images of ImageNet fit; larger ones take turns.
constexpr std::int64_t kMostImages = 128;
constexpr std::size_t kMostFileBytes = 24 * kMiB;
constexpr std::int64_t kMostValues = 96 * kMiB;
constexpr std::size_t kFileAlignment = 256;

std::int64_t Values(Extent extent) {
  return std::int64_t{kChannels} * extent.width * extent.height;
}

// One worker's buffers and stream.
class Lane {
 public:
  Lane(Device& device, c10::Device gpu, const DataSet& data, int size, std::int64_t images,
       NvjpegPool& nvjpeg, std::size_t worker)
      : data_(data),
        nvjpeg_(nvjpeg),
        worker_(worker),
        stream_(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, gpu.index())),
        files_(device.Allocate(Memory::kPinned, kMostFileBytes)),
        places_(device.Allocate(Memory::kPinned, images * sizeof(std::int64_t))),
        planes_(at::empty({kMostValues}, at::device(gpu).dtype(at::kByte))),
        resizer_(images, kMostValues, size, gpu) {}

  // Fills the rows of `out` that it can, and returns the places of the other items.
  std::vector<std::int64_t> Decode(std::span<const Item> items, const at::Tensor& out) {
    const c10::cuda::CUDAStreamGuard guard(stream_);
    for (std::int64_t place = 0; place < std::ssize(items); ++place) {
      if (!Stage(items[place].sample, place, out)) declined_.push_back(place);
    }
    Flush(out);
    return std::exchange(declined_, {});
  }

  void Upload(const at::Tensor& to, const at::Tensor& from) const {
    const c10::cuda::CUDAStreamGuard guard(stream_);
    to.copy_(from);
  }

 private:
  struct Staged {
    GpuJpeg jpeg;
    std::int64_t place;
  };

  bool Stage(Sample sample, std::int64_t place, const at::Tensor& out) try {
    const InputFile input(data_.PathOf(sample));
    if (input.size() > kMostFileBytes) return false;
    if (file_bytes_ + input.size() > kMostFileBytes) Flush(out);
    char* const start = reinterpret_cast<char*>(files_.bytes().data()) + file_bytes_;
    input.Read({start, input.size()});
    const std::string_view file(start, input.size());
    const std::optional<Extent> extent = ExtentOfPlainJpeg(file);
    if (!extent || Values(*extent) > kMostValues || !resizer_.Supports(*extent) ||
        !nvjpeg_.Supports(worker_, file)) {
      return false;
    }
    if (values_ + Values(*extent) > kMostValues) {
      Flush(out);
      return Stage(sample, place, out);
    }
    staged_.push_back({{file, *extent}, place});
    file_bytes_ += (file.size() + kFileAlignment - 1) / kFileAlignment * kFileAlignment;
    values_ += Values(*extent);
    return true;
  } catch (const InputError&) {
    return false;
  }

  void Flush(const at::Tensor& out) {
    std::ranges::sort(staged_, {}, [](const Staged& staged) { return staged.jpeg.extent; });
    auto* const places = reinterpret_cast<std::int64_t*>(places_.bytes().data());
    auto* planes = planes_.mutable_data_ptr<std::uint8_t>();
    std::vector<GpuJpeg> jpegs;
    std::vector<Extent> extents;
    for (const auto& [jpeg, place] : staged_) {
      places[jpegs.size()] = place;
      jpegs.push_back({jpeg.file, jpeg.extent, planes});
      extents.push_back(jpeg.extent);
      planes += Values(jpeg.extent);
    }
    if (!jpegs.empty() && nvjpeg_.Decode(worker_, jpegs, stream_)) {
      const at::Tensor index = ViewOf(places_.bytes(), {std::ssize(jpegs)}, at::kLong, at::kCPU)
                                   .to(out.device(), /*non_blocking=*/true);
      out.index_copy_(0, index, resizer_.Resize(planes_.narrow(0, 0, values_), extents));
    } else {
      declined_.insert(declined_.end(), places, places + jpegs.size());
    }
    stream_.synchronize();
    staged_.clear();
    file_bytes_ = 0;
    values_ = 0;
  }

  const DataSet& data_;
  NvjpegPool& nvjpeg_;
  std::size_t worker_;
  c10::cuda::CUDAStream stream_;
  Buffer files_;
  Buffer places_;
  at::Tensor planes_;
  GpuResizer resizer_;

  std::vector<Staged> staged_;
  std::size_t file_bytes_ = 0;
  std::int64_t values_ = 0;
  std::vector<std::int64_t> declined_;
};

class NvjpegDecoder final : public Decoder {
 public:
  NvjpegDecoder(Backend& backend, const DataSet& data, const Pipeline& pipeline)
      : pipeline_(pipeline),
        gpu_(TorchDevice(backend)),
        cpu_(data, pipeline, AtenResizer()),
        nvjpeg_(std::max(pipeline.workers, 1), static_cast<int>(piece_size())) {
    while (std::ssize(lanes_) < std::max(pipeline.workers, 1)) {
      lanes_.emplace_back(backend.device(), gpu_, data, pipeline.image_size, piece_size(), nvjpeg_,
                          lanes_.size());
    }
  }

  // Equal parts of a batch.
  std::size_t piece_size() const override {
    const std::int64_t pieces = (pipeline_.batch_size + kMostImages - 1) / kMostImages;
    return (pipeline_.batch_size + pieces - 1) / pieces;
  }

  void StartThread() override {
    cpu_.StartThread();
    c10::cuda::set_device(gpu_.index(), /*force=*/true);
  }

  void Decode(std::size_t worker, std::span<Item> items, Bytes out) override {
    if (items.empty()) return;
    const std::int64_t size = pipeline_.image_size;
    const at::Tensor images =
        ViewOf(out, {std::ssize(items), size, size, kChannels}, at::kByte, gpu_);
    const std::vector<std::int64_t> declined = lanes_[worker].Decode(items, images);
    images_ += items.size();
    on_gpu_ += items.size() - declined.size();
    for (const std::int64_t place : declined) {
      const at::Tensor image = at::empty({size, size, kChannels}, at::kByte);
      cpu_.Decode(worker, items.subspan(place, 1),
                  {static_cast<std::byte*>(image.mutable_data_ptr()), image.nbytes()});
      lanes_[worker].Upload(images[place], image);
    }
  }

  std::optional<GpuUse> gpu_use() const override {
    const auto on_gpu = static_cast<double>(on_gpu_);
    return GpuUse{.share = on_gpu / static_cast<double>(images_), .engines = nvjpeg_.has_engines()};
  }

 private:
  Pipeline pipeline_;
  c10::Device gpu_;
  CpuDecoder cpu_;
  NvjpegPool nvjpeg_;
  std::deque<Lane> lanes_;
  std::atomic<std::size_t> images_ = 0;
  std::atomic<std::size_t> on_gpu_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> MakeNvjpegDecoder(Backend& backend, const DataSet& data,
                                           const Pipeline& pipeline) {
  return std::make_unique<NvjpegDecoder>(backend, data, pipeline);
}

}  // namespace rankbench
