// The JSON that scripts read, as the manual describes it. Keys may be added, never changed.

#pragma once

#include <nlohmann/json_fwd.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/tools/compare/gate/context.h"

namespace rankbench::compare {

// A value that no longer changes. It keeps nlohmann-json, which is slow to compile, in one file.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  // NOLINTBEGIN(google-explicit-constructor): members are written as {"key", value}.
  Json();              // null
  Json(double value);  // kAbsent becomes null.
  Json(bool value);
  Json(std::int64_t value);
  Json(std::integral auto value) : Json(static_cast<std::int64_t>(value)) {}
  Json(std::string_view text);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const Array& elements);
  Json(const Object& members);
  template <typename Value>
  Json(const std::vector<Value>& elements) : Json(Array(elements.begin(), elements.end())) {}
  template <typename Value>
  Json(const std::optional<Value>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  // On one line, unless it is to be indented.
  std::string Dump(int indent = -1) const;

 private:
  std::shared_ptr<const nlohmann::ordered_json> value_;
};

// What `convert`, a function or a member, makes of each of `items`.
template <typename Items, typename Convert>
Json ArrayOf(const Items& items, const Convert& convert) {
  Json::Array array;
  array.reserve(items.size());
  for (const auto& item : items) array.emplace_back(std::invoke(convert, item));
  return array;
}

// [low, high], or null where there is no interval.
Json IntervalJson(double low, double high);

Json ToJson(const std::vector<ContextChange>& changes);

// A command's JSON: the schema's number, the members of `head`, and then the long array `key`.
// `elements` hands that over one by one, and each gets a line.
std::string WriteJsonReport(
    Json::Object head, std::string_view key,
    const std::function<void(const std::function<void(const Json::Object&)>&)>& elements);

}  // namespace rankbench::compare
