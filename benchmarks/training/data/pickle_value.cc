#include <string>

#include "rankbench/benchmarks/training/data/pickle.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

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

}  // namespace rankbench
