#include "rankbench/tools/compare/plot/chapters.h"

#include <algorithm>
#include <map>
#include <span>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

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

}  // namespace rankbench::compare
