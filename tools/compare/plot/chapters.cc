#include "rankbench/tools/compare/plot/chapters.h"

#include <algorithm>
#include <map>
#include <span>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// Joins parts of a name, with "4 KiB" for "bytes:4096".
std::string JoinSpoken(std::vector<std::string> parts) {
  constexpr std::string_view kSize = "bytes:";
  for (std::string& part : parts) {
    if (!part.starts_with(kSize)) continue;
    const auto bytes = ParseNumber<std::size_t>(std::string_view(part).substr(kSize.size()));
    if (bytes) part = FormatBytes(*bytes);
  }
  return Join(parts, "/");
}

}  // namespace

std::vector<Chapter> MakeChapters(const Sweeps& sweeps,
                                  const std::function<Name(std::size_t)>& name_of) {
  constexpr std::size_t kMostChapters = 30;
  std::vector<Chapter> families;
  std::map<std::string, std::size_t> numbers;
  for (const auto& sweep : sweeps) {
    const std::string family = name_of(sweep.front()).family();
    const std::size_t number = numbers.try_emplace(family, families.size()).first->second;
    if (number == families.size()) families.push_back({family});
    families[number].sweeps.push_back(sweep);
    families[number].benchmarks += sweep.size();
  }
  const bool all_single =
      std::ranges::all_of(families, [](const Chapter& family) { return family.benchmarks == 1; });
  const std::size_t per_chapter = std::max<std::size_t>(
      all_single ? 16 : 1, (families.size() + kMostChapters - 1) / kMostChapters);
  if (per_chapter == 1) return families;

  std::ranges::sort(families, NaturalLess, &Chapter::title);
  std::vector<Chapter> chapters;
  for (std::size_t first = 0; first < families.size(); first += per_chapter) {
    const auto members =
        std::span(families).subspan(first, std::min(per_chapter, families.size() - first));
    Chapter& chapter = chapters.emplace_back(Chapter{members.front().title});
    if (members.size() > 1) chapter.title += " to " + members.back().title;
    for (const Chapter& family : members) {
      chapter.sweeps.insert(chapter.sweeps.end(), family.sweeps.begin(), family.sweeps.end());
      chapter.benchmarks += family.benchmarks;
    }
  }
  return chapters;
}

Axis SizeAxis(const Name& name) {
  return SweepPoint::Of(name).in_bytes ? Axis{"size", Quantity::kBytes}
                                       : Axis{"first argument", Quantity::kCount};
}

double SizeOf(const Name& name) {
  return static_cast<double>(SweepPoint::Of(name).size.value_or(0));
}

std::string FactorOut(const std::vector<std::string*>& labels) {
  if (labels.empty()) return "";
  const auto has = [](const std::string& label, std::string_view part) {
    return std::ranges::count(Split(label, '/'), part) > 0;
  };
  std::vector<std::string> shared;
  for (const std::string_view part : Split(*labels.front(), '/')) {
    if (std::ranges::all_of(labels, [&](const std::string* label) { return has(*label, part); })) {
      shared.emplace_back(part);
    }
  }
  for (std::string* label : labels) {
    std::vector<std::string> own;
    for (const std::string_view part : Split(*label, '/')) {
      if (std::ranges::count(shared, part) == 0) own.emplace_back(part);
    }
    *label = own.empty() && labels.size() > 1 ? "plain" : JoinSpoken(own);
  }
  std::erase(shared, "manual_time");
  return JoinSpoken(shared);
}

}  // namespace rankbench::compare
