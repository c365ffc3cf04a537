#include "rankbench/benchmarks/training/data/numpy_array.h"

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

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

}  // namespace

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

}  // namespace rankbench
