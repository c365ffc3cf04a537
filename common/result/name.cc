#include "rankbench/common/result/name.h"

#include "rankbench/common/base/text.h"

namespace rankbench {

Name Name::Parse(std::string_view text) {
  const auto parts = Split(text, '/');
  Name name;
  Parts& own = name.OwnParts();
  own.text = own.family = parts.front();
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
  Parts& own = OwnParts();
  own.text.append("/").append(variant);
  if (variant != "manual_time") own.variants.emplace_back(variant);
  return *this;
}

Name& Name::Add(std::string_view key, std::string_view value) {
  Parts& own = OwnParts();
  own.text.append("/").append(key).append(":").append(value);
  own.parameters.emplace_back(key, value);
  return *this;
}

std::optional<std::size_t> Name::Number(std::string_view key) const {
  for (const auto& [candidate, value] : parameters()) {
    if (candidate == key) return ParseNumber<std::size_t>(value);
  }
  return std::nullopt;
}

const Name::Parts& Name::parts() const {
  static const Parts none;
  return parts_ ? *parts_ : none;
}

Name::Parts& Name::OwnParts() {
  if (parts_.use_count() != 1) parts_ = std::make_shared<Parts>(parts());
  return *parts_;
}

}  // namespace rankbench
