#include "rankbench/benchmarks/training/data/pickle.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <string>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

using Kind = PickleValue::Kind;

// Named as in Python's pickletools.
enum class Opcode : std::uint8_t {
  // clang-format off
  kMark = '(', kStop = '.', kNone = 'N', kBinFloat = 'G',
  kBinInt = 'J', kBinInt1 = 'K', kBinInt2 = 'M', kLong1 = 0x8a, kNewTrue = 0x88, kNewFalse = 0x89,
  kBinString = 'T', kShortBinString = 'U', kBinBytes = 'B', kShortBinBytes = 'C', kBinBytes8 = 0x8e,
  kBinUnicode = 'X', kShortBinUnicode = 0x8c, kBinUnicode8 = 0x8d, kByteArray8 = 0x96,
  kEmptyList = ']', kAppend = 'a', kAppends = 'e', kEmptyDict = '}', kSetItem = 's', kSetItems = 'u',
  kEmptyTuple = ')', kTuple = 't', kTuple1 = 0x85, kTuple2 = 0x86, kTuple3 = 0x87,
  kBinGet = 'h', kLongBinGet = 'j', kBinPut = 'q', kLongBinPut = 'r', kMemoize = 0x94,
  kGlobal = 'c', kStackGlobal = 0x93, kReduce = 'R', kBuild = 'b', kProto = 0x80, kFrame = 0x95,
  // clang-format on
};

constexpr auto kConstructors = std::to_array<std::pair<std::string_view, Constructor>>({
    {"numpy.core.multiarray._reconstruct", Constructor::kArray},
    {"numpy._core.multiarray._reconstruct", Constructor::kArray},
    {"numpy.core.numeric._frombuffer", Constructor::kArrayFromBuffer},
    {"numpy._core.numeric._frombuffer", Constructor::kArrayFromBuffer},
    {"numpy.core.multiarray.scalar", Constructor::kScalar},
    {"numpy._core.multiarray.scalar", Constructor::kScalar},
    {"numpy.ndarray", Constructor::kArrayType},
    {"numpy.dtype", Constructor::kDtype},
    {"_codecs.encode", Constructor::kEncode},
    {"__builtin__.bytes", Constructor::kEmpty},
});

// The stack machine that a pickle is a program for, without the instructions that run code.
class Machine {
 public:
  Machine(std::string_view file, std::deque<PickleValue>& values)
      : size_(file.size()), rest_(file), values_(values) {}

  const PickleValue* Run() {
    if (!rest_.starts_with('\x80')) throw InputError("not a pickle of protocol 2 to 5");
    for (std::size_t count = 0; count < kMaxPickleInstructions; ++count) {
      const auto opcode = static_cast<Opcode>(Unsigned(1));
      if (opcode == Opcode::kStop) return &Top();
      Execute(opcode);
    }
    throw InputError(
        fmt::format("the pickle is past the limit of {} instructions", kMaxPickleInstructions));
  }

 private:
  void Execute(Opcode opcode) {
    using enum Opcode;
    // clang-format off
    switch (opcode) {
      case kProto: return CheckProtocol(Unsigned(1));
      case kFrame: Take(8); return;
      case kMark: return marks_.push_back(stack_.size());

      case kNone: return Push({});
      case kBinFloat: Take(8); return Push({});
      case kNewTrue: return Push({.kind = Kind::kInteger, .integer = 1});
      case kNewFalse: return Push({.kind = Kind::kInteger, .integer = 0});
      case kBinInt1: return PushInteger(1, /*is_signed=*/false);
      case kBinInt2: return PushInteger(2, /*is_signed=*/false);
      case kBinInt: return PushInteger(4, /*is_signed=*/true);
      case kLong1: return PushInteger(Unsigned(1), /*is_signed=*/true);

      case kShortBinString: case kShortBinBytes: case kShortBinUnicode: return PushString(1);
      case kBinString: case kBinBytes: case kBinUnicode: return PushString(4);
      case kBinBytes8: case kBinUnicode8: case kByteArray8: return PushString(8);

      case kEmptyList: case kEmptyTuple: return PushTuple(0);
      case kTuple1: return PushTuple(1);
      case kTuple2: return PushTuple(2);
      case kTuple3: return PushTuple(3);
      case kTuple: return PushTuple(SinceMark());
      case kAppend: return Extend(Kind::kSequence, 1);
      case kAppends: return Extend(Kind::kSequence, SinceMark());
      case kEmptyDict: return Push({.kind = Kind::kDict});
      case kSetItem: return Extend(Kind::kDict, 2);
      case kSetItems: return Extend(Kind::kDict, SinceMark());

      case kBinPut: return Remember(Unsigned(1));
      case kLongBinPut: return Remember(Unsigned(4));
      case kMemoize: return Remember(memo_.size());
      case kBinGet: return Recall(Unsigned(1));
      case kLongBinGet: return Recall(Unsigned(4));

      case kGlobal: { const auto module = Line(); return PushConstructor(module, Line()); }
      case kStackGlobal: {
        const auto name = Pop(2);
        return PushConstructor(name[0]->AsString(), name[1]->AsString());
      }
      case kReduce: return PushObject();
      case kBuild: return SetState();
      default:
        throw InputError(fmt::format("the pickle holds something other than data: instruction "
                                     "{:#04x} at byte {}", static_cast<int>(opcode), Offset() - 1));
    }
    // clang-format on
  }

  std::size_t Offset() const { return size_ - rest_.size(); }

  void Require(bool sound) const {
    if (!sound) throw InputError(fmt::format("the pickle is damaged near byte {}", Offset()));
  }

  static void CheckProtocol(std::uint64_t protocol) {
    if (protocol > 5) throw InputError(fmt::format("pickle protocol {} is past 5", protocol));
  }

  std::string_view Take(std::size_t bytes) {
    if (bytes > rest_.size()) throw InputError("the pickle is cut short");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  std::string_view Line() {
    const std::string_view line = Take(rest_.find('\n'));
    Take(1);
    return line;
  }

  std::uint64_t Unsigned(std::size_t bytes) { return LittleEndian(Take(bytes), false); }

  PickleValue& Top() const {
    Require(!stack_.empty());
    return *stack_.back();
  }

  std::vector<const PickleValue*> Pop(std::size_t count) {
    Require(count <= stack_.size());
    std::vector<const PickleValue*> popped(stack_.end() - static_cast<std::ptrdiff_t>(count),
                                           stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  std::size_t SinceMark() {
    Require(!marks_.empty() && marks_.back() <= stack_.size());
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  void Push(PickleValue value) { stack_.push_back(&values_.emplace_back(std::move(value))); }

  void PushInteger(std::size_t bytes, bool is_signed) {
    const std::string_view digits = Take(bytes);
    if (bytes > 8) return Push({});
    Push({.kind = Kind::kInteger, .integer = LittleEndian(digits, is_signed)});
  }

  void PushString(std::size_t length_bytes) {
    Push({.kind = Kind::kString, .string = Take(Unsigned(length_bytes))});
  }

  void PushTuple(std::size_t count) { Push({.kind = Kind::kSequence, .items = Pop(count)}); }

  void Extend(Kind kind, std::size_t count) {
    const auto items = Pop(count);
    PickleValue& target = Top();
    Require(target.kind == kind && (kind != Kind::kDict || count % 2 == 0));
    target.items.insert(target.items.end(), items.begin(), items.end());
  }

  void Remember(std::uint64_t key) { memo_[key] = &Top(); }

  void Recall(std::uint64_t key) {
    Require(memo_.contains(key));
    stack_.push_back(memo_[key]);
  }

  void PushConstructor(std::string_view module, std::string_view name) {
    constexpr std::size_t kLongest = 80;
    const auto wanted = fmt::format("{}.{}", module.substr(0, kLongest), name.substr(0, kLongest));
    for (const auto& [known, constructor] : kConstructors) {
      if (known == wanted) return Push({.kind = Kind::kConstructor, .constructor = constructor});
    }
    throw InputError("the pickle holds something other than data: it asks for " +
                     Printable(wanted));
  }

  void PushObject() {
    constexpr std::size_t kMostArguments = 5;
    const auto call = Pop(2);
    Require(call[0]->kind == Kind::kConstructor && call[1]->kind == Kind::kSequence &&
            call[1]->items.size() <= kMostArguments);
    Push({.kind = Kind::kObject, .constructor = call[0]->constructor, .items = call[1]->items});
  }

  void SetState() {
    const PickleValue* const state = Pop(1).front();
    Require(Top().kind == Kind::kObject);
    Top().state = state;
  }

  std::size_t size_;
  std::string_view rest_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint64_t, PickleValue*> memo_;
};

void Expect(bool found, const std::string& what) {
  if (!found) throw InputError("the pickle lacks " + what + " where one belongs");
}

}  // namespace

std::int64_t PickleValue::AsInteger() const {
  Expect(kind == Kind::kInteger, "an integer");
  return integer;
}

std::string_view PickleValue::AsString() const {
  Expect(kind == Kind::kString, "a string");
  return string;
}

const PickleValue& PickleValue::At(std::size_t index) const {
  Expect(index < items.size(), "an item");
  return *items[index];
}

const PickleValue& PickleValue::State() const {
  Expect(state != nullptr, "an object's state");
  return *state;
}

const PickleValue& PickleValue::Entry(std::string_view key) const {
  Expect(kind == Kind::kDict, "a dict");
  // As in Python, the last of equal keys counts.
  for (std::size_t end = items.size(); end >= 2; end -= 2) {
    const PickleValue& name = *items[end - 2];
    if ((name.IsA(Constructor::kEncode) ? name.At(0) : name).string == key) return *items[end - 1];
  }
  throw InputError("the pickle has no entry '" + std::string(key) + "'");
}

Pickle::Pickle(std::string_view file) : root_(Machine(file, values_).Run()) {}

std::int64_t LittleEndian(std::string_view bytes, bool is_signed) {
  const bool negative = is_signed && !bytes.empty() && (bytes.back() & 0x80) != 0;
  std::uint64_t value = negative ? ~std::uint64_t{0} : 0;
  for (; !bytes.empty(); bytes.remove_suffix(1)) {
    value = value << 8 | static_cast<std::uint8_t>(bytes.back());
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace rankbench
