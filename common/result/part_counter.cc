#include "rankbench/common/result/part_counter.h"

#include <algorithm>

#include "rankbench/common/base/text.h"

namespace rankbench {

std::optional<PartCounter> PartCounter::Parse(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find_first_of("0123456789"));
  if (kind != "rank" && kind != "group" && kind != "pair") return std::nullopt;
  PartCounter counter{.kind = std::string(kind)};
  name.remove_prefix(kind.size());
  while (counter.ids.size() < (kind == "pair" ? 2U : 1U)) {
    const std::size_t end = name.find('_');
    const auto id = ParseNumber<int>(name.substr(0, end));
    if (!id || end == std::string_view::npos) return std::nullopt;
    counter.ids.push_back(*id);
    name.remove_prefix(end + 1);
  }
  counter.metric = name;
  return counter;
}

std::string PartCounter::Format() const {
  std::string name = kind;
  for (const int id : ids) name += std::to_string(id) + '_';
  return name + metric;
}

}  // namespace rankbench
