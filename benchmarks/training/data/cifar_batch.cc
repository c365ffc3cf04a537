#include "rankbench/benchmarks/training/data/cifar_batch.h"

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/benchmarks/training/data/pickle.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

// A pickled NumPy array or scalar of integers.
struct NumpyArray {
  std::vector<std::int64_t> shape;
  bool is_signed = false;
  std::size_t item_bytes = 0;
  bool column_major = false;
  std::string_view bytes;  // Little-endian. Points into the pickle's file or into `storage`.
  std::shared_ptr<const std::string> storage;
};

// Protocol 2 has no bytes, so Python 3 writes each as the character of that number.
std::string Latin1(std::string_view utf8) {
  std::string bytes;
  for (std::size_t i = 0; i < utf8.size(); ++i) {
    const auto lead = static_cast<std::uint8_t>(utf8[i]);
    if (lead < 0x80) {
      bytes += utf8[i];
    } else if ((lead & 0xfe) == 0xc2 && ++i < utf8.size()) {
      bytes += static_cast<char>(lead << 6 | (utf8[i] & 0x3f));
    } else {
      throw InputError("an array's bytes are damaged");
    }
  }
  return bytes;
}

void ReadType(const PickleValue& dtype, NumpyArray& array) {
  const std::string_view code = dtype.At(0).AsString();
  const bool integer = code.size() == 2 && (code[0] == 'i' || code[0] == 'u') &&
                       std::string_view("1248").find(code[1]) != std::string_view::npos;
  if (!integer || dtype.State().At(1).AsString() == ">") {
    throw InputError("an array's type is '" + Printable(code.substr(0, 8)) +
                     "', not a little-endian integer");
  }
  array.is_signed = code[0] == 'i';
  array.item_bytes = code[1] - '0';
}

NumpyArray Assemble(const PickleValue& dtype, const PickleValue& shape, const PickleValue& data,
                    bool column_major) {
  NumpyArray array = {.column_major = column_major};
  ReadType(dtype, array);
  if (data.IsA(Constructor::kEncode)) {
    array.storage = std::make_shared<std::string>(Latin1(data.At(0).AsString()));
    array.bytes = *array.storage;
  } else if (!data.IsA(Constructor::kEmpty)) {
    array.bytes = data.AsString();
  }
  std::size_t expected = array.item_bytes;
  bool fits = true;
  for (const PickleValue* length : shape.items) {
    array.shape.push_back(length->AsInteger());
    fits = fits && length->integer >= 0 &&
           !__builtin_mul_overflow(expected, length->integer, &expected);
  }
  if (!fits || expected != array.bytes.size()) {
    throw InputError("an array's shape does not match its bytes");
  }
  return array;
}

NumpyArray ReadArray(const PickleValue& value) {
  if (value.IsA(Constructor::kArray)) {
    const PickleValue& state = value.State();
    return Assemble(state.At(2), state.At(1), state.At(4), state.At(3).AsInteger() != 0);
  }
  if (value.IsA(Constructor::kArrayFromBuffer)) {
    const std::string_view order = value.At(3).AsString();
    if (order != "C" && order != "F") throw InputError("an array's axes are in an unknown order");
    return Assemble(value.At(1), value.At(2), value.At(0), order == "F");
  }
  if (value.IsA(Constructor::kScalar)) return Assemble(value.At(0), {}, value.At(1), false);
  throw InputError("the pickle lacks a NumPy array where one belongs");
}

// A list of Python's or NumPy's integers, or an array.
std::vector<std::int64_t> ReadIntegers(const PickleValue& value) {
  std::vector<std::int64_t> integers;
  if (value.kind == PickleValue::Kind::kSequence) {
    for (const PickleValue* item : value.items) {
      if (item->IsA(Constructor::kScalar)) {
        const NumpyArray scalar = ReadArray(*item);
        integers.push_back(LittleEndian(scalar.bytes, scalar.is_signed));
      } else {
        integers.push_back(item->AsInteger());
      }
    }
    return integers;
  }
  const NumpyArray array = ReadArray(value);
  for (std::size_t at = 0; at < array.bytes.size(); at += array.item_bytes) {
    integers.push_back(LittleEndian(array.bytes.substr(at, array.item_bytes), array.is_signed));
  }
  return integers;
}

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
    for (std::size_t c = 0; c < kImageChannels; ++c) *out++ = planes[(c * kPlane + pixel) * stride];
  }
}

CifarBatch ParseCifarBatch(std::string_view file) {
  // A pickle begins with a byte that is no label.
  return file.starts_with('\x80') ? ParsePickle(file) : ParseRecords(file);
}

}  // namespace rankbench
