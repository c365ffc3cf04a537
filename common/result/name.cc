#include "rankbench/common/result/name.h"

#include "rankbench/common/base/text.h"

namespace rankbench {

Name Name::Parse(std::string_view text) {
  const auto parts = Split(text, '/');
  Name name{.family = std::string(parts.front())};
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (const std::size_t colon = part.find(':'); colon != std::string_view::npos) {
      name.parameters.emplace_back(part.substr(0, colon), part.substr(colon + 1));
    } else if (part != "manual_time") {
      name.variants.emplace_back(part);
    }
  }
  return name;
}

std::optional<std::size_t> Name::Number(std::string_view key) const {
  for (const auto& [candidate, value] : parameters) {
    if (candidate == key) return ParseNumber<std::size_t>(value);
  }
  return std::nullopt;
}

}  // namespace rankbench
