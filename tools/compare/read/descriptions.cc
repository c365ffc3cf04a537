#include "rankbench/tools/compare/read/descriptions.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>

#include "rankbench/common/result/table_json.h"

namespace rankbench::compare {
namespace {

// `names` are in the order of the enumerators, of which the first is the default.
template <typename Enum>
Enum EnumeratorNamed(const JsonValue& value, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, TextOf(value));
  return static_cast<Enum>(found == names.end() ? 0 : found - names.begin());
}

std::vector<rankbench::Limit> ReadLimits(const JsonValue& json) {
  std::vector<rankbench::Limit> limits;
  for (const JsonValue& limit : json) {
    const auto* key = std::ranges::find(kLineRateKeys, TextOf(Member(limit, "line_rate")));
    const double factor = NumberOf(Member(limit, "factor"));
    // Those after one that is not understood might be taken for its rows.
    if (key == kLineRateKeys.end() || !(factor > 0)) break;
    limits.push_back({.rate = static_cast<LineRate>(key - kLineRateKeys.begin()),
                      .variant = TextOf(Member(limit, "variant")),
                      .factor = factor,
                      .healthy = NumberOf(Member(limit, "healthy"))});
  }
  return limits;
}

std::vector<double> ReadNumbers(const JsonValue& json) {
  std::vector<double> numbers;
  for (const JsonValue& number : json) numbers.push_back(NumberOf(number));
  return numbers;
}

// Where it is damaged, the rows still get a line each.
void ReadLayout(const JsonValue& json, FamilyInfo& family) {
  try {
    if (!json.is_null()) family.layout = json.get<TableInfo>();
  } catch (const JsonValue::exception&) {
    family.table = TableLayout::kSweep;
  }
}

FamilyInfo ReadFamily(const JsonValue& json) {
  FamilyInfo family{.table = EnumeratorNamed<TableLayout>(Member(json, "table"), kTableLayoutNames),
                    .reference = TextOf(Member(json, "reference")) == "true",
                    .judged = TextOf(Member(json, "judged"))};
  const double least_threshold = NumberOf(Member(json, "least_threshold"));
  if (std::isfinite(least_threshold)) family.least_threshold = least_threshold;
  for (const auto& [name, counter] : Member(json, "counters").items()) {
    family.counters.push_back(
        {.name = name,
         .unit = TextOf(Member(counter, "unit")),
         .better = EnumeratorNamed<Better>(Member(counter, "better"), kBetterNames),
         .headline = TextOf(Member(counter, "headline")) == "true",
         .title = TextOf(Member(counter, "title")),
         .limits = ReadLimits(Member(counter, "limits")),
         .whole = TextOf(Member(counter, "whole")) == "true",
         .directed = TextOf(Member(counter, "directed")) == "true"});
  }
  ReadLayout(Member(json, "layout"), family);
  return family;
}

}  // namespace

Families ReadFamilies(const JsonValue& families) {
  Families described;
  for (const auto& [name, family] : families.items()) {
    if (family.is_object()) described.emplace(name, ReadFamily(family));
  }
  return described;
}

rankbench::Timeline ReadTimeline(const JsonValue& json) {
  rankbench::Timeline timeline{.seconds = ReadNumbers(Member(json, "seconds"))};
  if (!std::ranges::all_of(timeline.seconds, [](double at) { return at >= 0; })) return {};
  for (const JsonValue& series : Member(json, "series")) {
    std::vector<double> values = ReadNumbers(Member(series, "values"));
    if (values.size() != timeline.seconds.size()) continue;
    timeline.series.push_back({TextOf(Member(series, "name")), TextOf(Member(series, "unit")),
                               TextOf(Member(series, "benchmark")) == "true", std::move(values)});
  }
  return timeline;
}

std::vector<Finding> ReadFindings(const JsonValue& document) {
  std::vector<Finding> findings;
  for (const JsonValue& detail : Member(document, "finding_details")) {
    if (!Member(detail, "text").is_string()) continue;
    const int rank = IntegerOf(Member(detail, "rank"), -1);
    findings.push_back({.text = TextOf(Member(detail, "text")),
                        .kind = TextOf(Member(detail, "kind")),
                        .host = TextOf(Member(detail, "host")),
                        .rank = rank < 0 ? std::nullopt : std::optional(rank)});
  }
  if (!findings.empty()) return findings;
  for (const JsonValue& sentence : Member(document, "findings")) {
    if (sentence.is_string()) findings.push_back({.text = TextOf(sentence)});
  }
  return findings;
}

}  // namespace rankbench::compare
