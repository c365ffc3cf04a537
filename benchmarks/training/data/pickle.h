#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

namespace rankbench {

// A CIFAR-10 batch takes about 40,000.
inline constexpr std::size_t kMaxPickleInstructions = 2'000'000;

// What a pickle may ask for beyond plain values. These are described, never called.
enum class Constructor { kArray, kArrayType, kArrayFromBuffer, kScalar, kDtype, kEncode, kEmpty };

struct PickleValue {
  enum class Kind {
    kOther,        // None, a float or a huge integer.
    kInteger,      // A bool too.
    kString,       // Bytes, or text in UTF-8.
    kSequence,     // A list or a tuple.
    kDict,         // `items` holds a key, its value, the next key, and so on.
    kConstructor,  // Only its name.
    kObject,       // `items` holds the constructor's arguments.
  };

  Kind kind = Kind::kOther;
  Constructor constructor = Constructor::kArray;
  std::int64_t integer = 0;
  std::string_view string;
  std::vector<const PickleValue*> items;  // A pickle can make these a cycle.
  const PickleValue* state = nullptr;     // Of an object.

  // These throw InputError unless the value is of that kind.
  std::int64_t AsInteger() const;
  std::string_view AsString() const;
  const PickleValue& At(std::size_t index) const;
  const PickleValue& State() const;

  bool IsA(Constructor type) const { return kind == Kind::kObject && constructor == type; }

  // Throws InputError unless this is a dict with that key, as text or as bytes.
  const PickleValue& Entry(std::string_view key) const;
};

// The data in a pickle of protocol 2 to 5. Its strings point into `file`.
class Pickle {
 public:
  // Throws InputError with the cause, also if the pickle holds anything but data.
  explicit Pickle(std::string_view file);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickleValue& root() const { return *root_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

// The integer in up to 8 bytes.
std::int64_t LittleEndian(std::string_view bytes, bool is_signed);

}  // namespace rankbench
