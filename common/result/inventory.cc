#include "rankbench/common/result/inventory.h"

#include <iterator>
#include <vector>

#include "rankbench/common/base/text.h"

namespace rankbench {

std::optional<int> LeastCount(const Context& context, std::string_view key) {
  const std::string values = ValueOf(context, key);
  std::optional<int> least;
  for (const std::string_view value : Split(values, ';')) {
    const std::optional<int> count = ParseNumber<int>(Split(Trim(value), ' ').front());
    if (count && (!least || *count < *least)) least = count;
  }
  return least;
}

std::string NameGpu(const Context& context, int rank) {
  const auto own = [&](const char* key) {
    const std::string list = ValueOf(context, key);
    const std::vector<std::string_view> values = Split(list, ',');
    return rank >= 0 && rank < std::ssize(values) ? Excerpt(values[rank]) : "";
  };
  const std::string index = own(kGpuIndicesKey);
  if (index.empty()) return own(kGpuUuidsKey);
  return "GPU " + index + " (" + own(kGpuAddressesKey) + ", " + own(kGpuUuidsKey) + ')';
}

}  // namespace rankbench
