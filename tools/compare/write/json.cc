#include "rankbench/tools/compare/write/json.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

using Value = nlohmann::ordered_json;

constexpr int kSchema = 1;

}  // namespace

Json::Json() : value_(std::make_shared<Value>()) {}
Json::Json(double value) : value_(std::make_shared<Value>(value)) {}
Json::Json(bool value) : value_(std::make_shared<Value>(value)) {}
Json::Json(std::int64_t value) : value_(std::make_shared<Value>(value)) {}
Json::Json(std::string_view text) : value_(std::make_shared<Value>(text)) {}

Json::Json(const Array& elements) {
  auto array = std::make_shared<Value>(Value::value_t::array);
  for (const Json& element : elements) array->push_back(*element.value_);
  value_ = std::move(array);
}

Json::Json(const Object& members) {
  auto object = std::make_shared<Value>(Value::value_t::object);
  for (const auto& [key, member] : members) (*object)[key] = *member.value_;
  value_ = std::move(object);
}

// All beyond ASCII is escaped, so that a name's bidirectional controls cannot reorder a line.
std::string Json::Dump(int indent) const {
  return value_->dump(indent, ' ', /*ensure_ascii=*/true, Value::error_handler_t::replace);
}

Json IntervalJson(double low, double high) {
  return std::isnan(low) ? Json() : Json(Json::Array{low, high});
}

Json ToJson(const std::vector<ContextChange>& changes) {
  return ArrayOf(changes, [](const ContextChange& change) {
    return Json::Object{
        {"key", change.key}, {"baseline", change.baseline}, {"contender", change.contender}};
  });
}

std::string WriteJsonReport(
    Json::Object head, std::string_view key,
    const std::function<void(const std::function<void(const Json::Object&)>&)>& elements) {
  head.emplace(head.begin(), "schema", kSchema);
  std::string text = Json(head).Dump(2);
  text.resize(text.rfind('\n'));
  text += Format(",\n  \"{}\": [", key);
  elements([&](const Json::Object& element) {
    text.append(text.back() == '[' ? "\n    " : ",\n    ").append(Json(element).Dump());
  });
  return text + "\n  ]\n}\n";
}

}  // namespace rankbench::compare
