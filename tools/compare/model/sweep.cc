#include "rankbench/tools/compare/model/sweep.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/axis.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

SweepPoint SweepPoint::Of(const Name& name) {
  return Along(name, name.Number("bytes") ? "bytes" : "");
}

SweepPoint SweepPoint::Along(const Name& name, std::string_view key) {
  NameAxis axis{std::string(key)};
  if (key.empty()) {
    const auto number = std::ranges::find_if(name.variants(), [](const std::string& variant) {
      return ParseNumber<std::size_t>(variant).has_value();
    });
    axis.variant = static_cast<int>(number - name.variants().begin()) + 1;
  }
  SweepPoint point{.size = ParseNumber<std::size_t>(axis.ValueIn(name).value_or("")),
                   .in_bytes = key == "bytes"};
  point.sweep = Without(name, point.size ? std::vector{axis} : std::vector<NameAxis>()).text();
  point.variant = point.sweep.substr(std::min(point.sweep.size(), name.family().size() + 1));
  return point;
}

std::string SweepPoint::SizeText() const {
  return in_bytes ? FormatBytes(*size) : std::to_string(*size);
}

Sweeps FindSweeps(std::span<const Name> names) {
  std::vector<std::size_t> sizes(names.size());
  Sweeps sweeps = GroupIndices(names.size(), [&](std::size_t i) {
    const SweepPoint point = SweepPoint::Of(names[i]);
    sizes[i] = point.size.value_or(0);
    return point.size ? '/' + point.sweep : std::to_string(i);
  });
  for (auto& sweep : sweeps) {
    std::ranges::sort(sweep, {},
                      [&](std::size_t i) { return std::tie(sizes[i], names[i].text()); });
  }
  return sweeps;
}

Sweeps FoldNeighbours(const Sweeps& sweeps,
                      const std::function<std::optional<int>(std::size_t)>& key) {
  Sweeps stretches;
  for (const auto& sweep : sweeps) {
    std::optional<int> previous;
    for (const std::size_t index : sweep) {
      const std::optional<int> current = key(index);
      if (current && current != previous) stretches.emplace_back();
      if (current) stretches.back().push_back(index);
      previous = current;
    }
  }
  return stretches;
}

std::string DescribeStretch(const Name& first, const Name& last, std::string_view what) {
  const SweepPoint from = SweepPoint::Of(first);
  const bool is_single = first.text() == last.text();
  if (!from.size || (is_single && !from.in_bytes)) return Format("{}: {}", first.text(), what);
  std::string sizes = from.SizeText();
  if (!is_single) sizes += " to " + SweepPoint::Of(last).SizeText();
  const std::string text = Format("{}, {}: {}", first.family(), sizes, what);
  return from.variant.empty() ? text : Format("{} ({})", text, from.variant);
}

std::string DescribeChanges(std::span<const double> changes, std::string_view up,
                            std::string_view down) {
  std::vector<double> sizes;
  for (const double change : changes) sizes.push_back(std::abs(change));
  const auto [least, most] = std::ranges::minmax(sizes);
  const auto text = [](double size) { return Format("{:.{}f}%", size * 100, size < 0.02 ? 1 : 0); };
  const std::string_view word = changes.front() > 0 ? up : down;
  // 65% and 86% less time are close as numbers, but a factor of 2.5 apart.
  const auto [lowest, highest] = std::ranges::minmax(changes);
  if (most > 1.5 * least || 1 + highest > 1.25 * (1 + lowest)) {
    return Format("{} to {} {}", text(least), text(most), word);
  }
  return Format("{} {}", text(Median(sizes)), word);
}

}  // namespace rankbench::compare
