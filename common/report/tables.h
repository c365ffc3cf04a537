#pragma once

#include <span>
#include <string>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/common/result/result.h"

namespace rankbench {

// Which rows give way to a line that counts those with the same note.
enum class Folding { kNone, kSkipped, kSkippedAndLocal };

// Someone who runs a single family wants its figures, even those of a local copy.
constexpr Folding FoldingFor(std::size_t families) {
  return families > 1 ? Folding::kSkippedAndLocal : Folding::kSkipped;
}
std::size_t CountFamilies(std::span<const Row> rows);

// Whether a collective had one rank, so that it timed a copy within the device, or nothing.
bool IsOnlyLocal(const Row& row);

// The tables of a launch, family by family in the order of first appearance. rankbench prints
// them as it runs, and `rankbench-compare show` prints them again from the file.
std::vector<Section> FamilySections(std::span<const Row> rows, const Context& context,
                                    const Families& families = {},
                                    Folding folding = Folding::kNone);

// The range of each series of a burn-in. Empty for any other launch.
std::vector<Section> BurnInSection(const Timeline& timeline);

// Their sentences. Of many of one kind, it gives the first few and a count.
std::vector<std::string> ListFindings(std::span<const Finding> findings);

// A row's note as a table shows it: "skipped: ...", "FAILED: ..." or its label.
std::string RenderNote(const Row& row);

}  // namespace rankbench
