#include "rankbench/benchmarks/training/data/cifar_batch.h"

#include <fmt/format.h>

#include "rankbench/benchmarks/training/data/numpy_array.h"
#include "rankbench/benchmarks/training/data/pickle.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

void AddLabel(std::int64_t label, CifarBatch& batch) {
  if (label < 0 || label >= kCifarClasses) {
    throw InputError(fmt::format("record {} has the label {}, out of the range 0 to {}",
                                 batch.labels.size() + 1, label, kCifarClasses - 1));
  }
  batch.labels.push_back(static_cast<std::uint8_t>(label));
}

CifarBatch ParseRecords(std::string_view file) {
  constexpr std::size_t kRecordBytes = 1 + kCifarImageBytes;
  if (file.empty() || file.size() % kRecordBytes != 0) {
    throw InputError(fmt::format(
        "cut short, or not CIFAR-10: {} bytes are neither whole records of {} nor a pickle of "
        "protocol 2 to 5",
        file.size(), kRecordBytes));
  }
  CifarBatch batch = {.pixels = file.substr(1), .image_stride = kRecordBytes};
  for (std::size_t at = 0; at < file.size(); at += kRecordBytes) {
    AddLabel(static_cast<std::uint8_t>(file[at]), batch);
  }
  return batch;
}

CifarBatch ParsePickle(std::string_view file) {
  const Pickle pickle(file);
  const NumpyArray data = ReadArray(pickle.root().Entry("data"));
  if (data.is_signed || data.item_bytes != 1 || data.shape.size() != 2 ||
      data.shape[1] != kCifarImageBytes) {
    throw InputError(fmt::format("'data' is not a uint8 array of N x {}", kCifarImageBytes));
  }
  const auto images = static_cast<std::size_t>(data.shape[0]);
  if (images == 0) throw InputError("the pickle holds no images");
  const std::vector<std::int64_t> labels = ReadIntegers(pickle.root().Entry("labels"));
  if (labels.size() != images) {
    throw InputError(fmt::format("{} labels for {} images", labels.size(), images));
  }
  CifarBatch batch = {.pixels = data.bytes, .storage = data.storage};
  if (data.column_major) {
    batch.image_stride = 1;
    batch.value_stride = images;
  }
  for (const std::int64_t label : labels) AddLabel(label, batch);
  return batch;
}

}  // namespace

void CifarBatch::Load(std::size_t index, Image& image) const {
  constexpr std::size_t kPlane = kCifarSide * kCifarSide;
  image.Reshape(kCifarSide, kCifarSide);
  const char* const planes = &pixels[index * image_stride];
  const std::size_t stride = value_stride;
  std::uint8_t* out = image.pixels.data();
  for (std::size_t pixel = 0; pixel < kPlane; ++pixel) {
    for (std::size_t c = 0; c < kChannels; ++c) *out++ = planes[(c * kPlane + pixel) * stride];
  }
}

CifarBatch ParseCifarBatch(std::string_view file) {
  // A pickle begins with a byte that is no label.
  return file.starts_with('\x80') ? ParsePickle(file) : ParseRecords(file);
}

}  // namespace rankbench
