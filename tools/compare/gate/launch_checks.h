#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/gate/outcome.h"

namespace rankbench::compare {

// What a comparison has to say about a side's launches as a whole.

// Launches that were not made with the same software and settings.
struct Mix {
  // "driver_version 570.86 (5 launches) and 580.65 (5 launches)".
  std::string description;
  // One host ran two versions of a driver or library, or two methods of measuring. The launches
  // then hold the very change that a comparison is to find.
  bool spans_upgrade = false;
};

std::optional<Mix> FindMix(const Launches& launches);

// Why the launches could not show a slowdown, whatever their times.
struct Flaw {
  std::string brief;
  std::string text;  // With what to do next.
};

std::optional<Flaw> FindFlaw(std::span<Launch> baseline, const Launches& contender);

// The findings that the files hold, each once: "contender, 2 of 5 launches: GPU 3 is throttled".
std::vector<std::string> StoredFindings(std::string_view role, const Launches& launches);

// Names the launches that most benchmarks set aside, and the farthest of the other outliers.
// `launches` are numbered as in Samples.
Warnings DescribeOutliers(std::span<const Outcome> outcomes, const Launches& launches);

}  // namespace rankbench::compare
