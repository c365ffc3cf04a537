#include "rankbench/common/result/name.h"

#include "rankbench/common/base/text.h"

namespace rankbench {

Name Name::Parse(std::string_view text) {
  const auto parts = Split(text, '/');
  Name name;
  name.text_ = name.family_ = parts.front();
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (const std::size_t colon = part.find(':'); colon != std::string_view::npos) {
      name.Add(part.substr(0, colon), part.substr(colon + 1));
    } else {
      name.Add(part);
    }
  }
  return name;
}

Name& Name::Add(std::string_view variant) {
  text_.append("/").append(variant);
  if (variant != "manual_time") variants_.emplace_back(variant);
  return *this;
}

Name& Name::Add(std::string_view key, std::string_view value) {
  text_.append("/").append(key).append(":").append(value);
  parameters_.emplace_back(key, value);
  return *this;
}

std::optional<std::size_t> Name::Number(std::string_view key) const {
  for (const auto& [candidate, value] : parameters_) {
    if (candidate == key) return ParseNumber<std::size_t>(value);
  }
  return std::nullopt;
}

}  // namespace rankbench
