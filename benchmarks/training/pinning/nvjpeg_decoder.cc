#include "rankbench/benchmarks/training/pinning/nvjpeg_decoder.h"

#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAGuard.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <vector>

#include "rankbench/benchmarks/training/data/files.h"
#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/benchmarks/training/pinning/gpu_resize.h"
#include "rankbench/benchmarks/training/pinning/nvjpeg_batch.h"
#include "rankbench/benchmarks/training/pinning/tensors.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// The batched decoders of all workers, and which of them takes a file. Workers call it at the same
// time, each with its own number.
class NvjpegPool {
 public:
  NvjpegPool(int workers, int most_images);

  bool has_engines() const { return decoders_.front().has_engines(); }

  bool Supports(std::size_t worker, std::string_view file);

  // As NvjpegBatch::Decode.
  bool Decode(std::size_t worker, std::span<const GpuJpeg> jpegs, cudaStream_t stream);

 private:
  std::deque<NvjpegBatch> decoders_;
  std::vector<NvjpegBatch::Header> headers_;
};

// As libjpeg does. Without it, 4:2:0 images differ at coloured edges.
constexpr unsigned kInterpolateChroma = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;

// When it interpolates chroma, a decoder on the engines frees and allocates memory wherever files
// with and without subsampling alternate, which makes it several times as slow. So each kind has a
// decoder, and the two keep the engines busy. Without engines, each worker has one.
NvjpegPool::NvjpegPool(int workers, int most_images) {
  decoders_.emplace_back(most_images, kInterpolateChroma);
  if (has_engines()) {
    decoders_.emplace_back(most_images, NVJPEG_FLAGS_DEFAULT);
  } else {
    while (std::ssize(decoders_) < workers) decoders_.emplace_back(most_images, kInterpolateChroma);
  }
  while (std::ssize(headers_) < workers) headers_.push_back(decoders_.front().NewHeader());
}

bool NvjpegPool::Supports(std::size_t worker, std::string_view file) {
  return decoders_.front().Supports(file, headers_[worker]);
}

bool NvjpegPool::Decode(std::size_t worker, std::span<const GpuJpeg> jpegs, cudaStream_t stream) {
  if (!has_engines()) return decoders_[worker].Decode(jpegs, stream);
  std::vector<GpuJpeg> subsampled;
  std::vector<GpuJpeg> others;
  for (const GpuJpeg& jpeg : jpegs) {
    (decoders_.front().HasSubsampledChroma(jpeg.file) ? subsampled : others).push_back(jpeg);
  }
  return decoders_.front().Decode(subsampled, stream) && decoders_.back().Decode(others, stream);
}

// What a worker hands to nvJPEG at once. A hundred images of ImageNet fit; larger ones take turns.
constexpr std::int64_t kMostImages = 128;
constexpr std::size_t kMostFileBytes = 24 * kMiB;
constexpr std::int64_t kMostValues = 96 * kMiB;
constexpr std::size_t kFileAlignment = 256;

std::int64_t Values(Extent extent) {
  return std::int64_t{kImageChannels} * extent.width * extent.height;
}

// One worker's buffers and stream.
class Lane {
 public:
  Lane(Device& device, c10::Device gpu, const DataSet& data, std::int64_t images,
       NvjpegPool& nvjpeg, const GpuResizer& resizer, std::size_t worker)
      : data_(data),
        nvjpeg_(nvjpeg),
        resizer_(resizer),
        worker_(worker),
        stream_(c10::cuda::getStreamFromPool(/*isHighPriority=*/true, gpu.index())),
        files_(device.Allocate(Memory::kPinned, kMostFileBytes)),
        tasks_(device.Allocate(Memory::kPinned, images * sizeof(GpuResizer::Task))),
        planes_(device.Allocate(Memory::kDevice, kMostValues)) {}

  // Fills the rows of `out` that it can, and returns the places of the other items.
  std::vector<std::int64_t> Decode(std::span<const DecodeItem> items, const at::Tensor& out) {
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
    if (!extent || Values(*extent) > kMostValues || !nvjpeg_.Supports(worker_, file)) {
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
    auto* const tasks = reinterpret_cast<GpuResizer::Task*>(tasks_.bytes().data());
    auto* planes = reinterpret_cast<std::uint8_t*>(planes_.bytes().data());
    std::vector<GpuJpeg> jpegs;
    for (const auto& [jpeg, place] : staged_) {
      tasks[jpegs.size()] = {planes, out.mutable_data_ptr<std::uint8_t>() + place * out.stride(0),
                             jpeg.extent.width, jpeg.extent.height};
      jpegs.push_back({jpeg.file, jpeg.extent, planes});
      planes += Values(jpeg.extent);
    }
    if (!jpegs.empty() && nvjpeg_.Decode(worker_, jpegs, stream_)) {
      resizer_.Resize({tasks, jpegs.size()}, stream_.stream());
    } else {
      for (const Staged& staged : staged_) declined_.push_back(staged.place);
    }
    stream_.synchronize();
    staged_.clear();
    file_bytes_ = 0;
    values_ = 0;
  }

  const DataSet& data_;
  NvjpegPool& nvjpeg_;
  const GpuResizer& resizer_;
  std::size_t worker_;
  c10::cuda::CUDAStream stream_;
  Buffer files_;
  Buffer tasks_;
  Buffer planes_;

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
        nvjpeg_(std::max(pipeline.workers, 1), static_cast<int>(piece_size())),
        resizer_(backend.device(), pipeline.image_size) {
    while (std::ssize(lanes_) < std::max(pipeline.workers, 1)) {
      lanes_.emplace_back(backend.device(), gpu_, data, piece_size(), nvjpeg_, resizer_,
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

  void Decode(std::size_t worker, std::span<DecodeItem> items, Bytes out) override {
    if (items.empty()) return;
    const std::int64_t size = pipeline_.image_size;
    const at::Tensor images =
        ViewOf(out, {std::ssize(items), size, size, kImageChannels}, at::kByte, gpu_);
    const std::vector<std::int64_t> declined = lanes_[worker].Decode(items, images);
    images_ += items.size();
    on_gpu_ += items.size() - declined.size();
    for (const std::int64_t place : declined) {
      const at::Tensor image = at::empty({size, size, kImageChannels}, at::kByte);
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
  GpuResizer resizer_;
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
