#include "rankbench/common/report/layouts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/known_families.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {

bool FamilyRows::HasVariants() const {
  const std::vector<NameAxis>& needed = family.layout.variants;
  return std::ranges::all_of(
      rows, [&](const Row& row) { return row.name.variants().size() >= needed.size(); });
}

std::string FamilyRows::ModeOf(const Row& row) const {
  return family.layout.Axis(family.layout.mode).ValueIn(row.name).value_or("");
}

std::optional<std::string> FamilyRows::Fill(std::string_view pattern, const Name& name) const {
  std::string text;
  for (std::size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    const std::size_t close = pattern.find('}', open);
    if (close == std::string_view::npos) break;
    const std::string axis(pattern.substr(open + 1, close - open - 1));
    const std::optional<std::string> value = family.layout.Axis(axis).ValueIn(name);
    if (!value) return std::nullopt;
    text.append(pattern.substr(0, open)).append(*value);
    pattern.remove_prefix(close + 1);
  }
  return text.append(pattern);
}

std::string FamilyRows::Cell(const Row& row, const TableInfo::Column& column) const {
  using enum TableInfo::Form;
  const std::optional<double> value =
      column.counter.empty() ? row.seconds : row.Counter(column.counter);
  if (!value) return "";
  switch (column.form) {
    case kNumber:
      return FormatNumber(*value);
    case kTotal:
      return row.name.Number("ranks") == 1U ? "" : FormatNumber(*value);
    case kCount:
      return *value > 0 ? fmt::format("{:.0f}", *value) : "";
    case kPercent:
      return fmt::format("{:.0f}%", *value * 100);
    case kOfLimit: {
      const auto limit = LimitOf(row.name, family.Counter(column.counter), context);
      return limit && limit->value ? fmt::format("{:.0f}%", *value / *limit->value * 100) : "";
    }
    case kSeconds:
      return *value > 0 ? FormatSeconds(*value) : "";
    case kMilliseconds:
      return FormatSeconds(*value / 1e3);
    case kBytes:
      return FormatNumber(*value / kGiB) + " GiB";
    case kGain:
      break;
  }
  return "";
}

std::vector<FamilyRows> SplitByFamily(std::span<const Row> rows, const Context& context,
                                      const Families& families) {
  const auto family_of = [&](std::size_t i) { return rows[i].name.family(); };
  std::vector<FamilyRows> all;
  for (const std::vector<std::size_t>& members : GroupIndices(rows.size(), family_of)) {
    all.push_back({{}, InfoOf(family_of(members.front()), families), context});
    for (const std::size_t member : members) all.back().rows.push_back(rows[member]);
  }
  return all;
}

std::string RenderVariant(const Name& name, const std::vector<NameAxis>& left_out) {
  const Name rest = Without(name, left_out);
  std::vector<std::string> parts = rest.variants();
  for (const auto& [key, value] : rest.parameters()) {
    parts.push_back(fmt::format("{}:{}", key, value));
  }
  return Join(parts, "/");
}

std::string RenderCounter(const Row& row, std::string_view name) {
  const auto value = row.Counter(name);
  return value ? FormatNumber(*value) : "";
}

std::string RenderMilliseconds(const Row& row, std::string_view name) {
  const auto value = row.Counter(name);
  return value ? FormatSeconds(*value / 1e3) : "";
}

std::string RenderVariation(const Row& row) {
  return row.variation ? fmt::format("{:.1f}%", *row.variation * 100) : "";
}

ShareOfLimit RenderShareOfLimit(const Row& row, const CounterInfo& counter,
                                const Context& context) {
  const std::optional<double> value = row.Counter(counter.name);
  const std::optional<RowLimit> limit = LimitOf(row.name, counter, context);
  if (!value || !limit) return {};
  if (!limit->value) return {"unknown"};
  return {fmt::format("{:.0f}%", std::floor(*value / *limit->value * 100)),
          " of " + FormatNumber(*limit->value)};
}

}  // namespace rankbench
