#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

struct ContextChange {
  std::string key;
  std::optional<std::string> baseline;  // Empty where that side lacks the key.
  std::optional<std::string> contender;

  // "driver_version 570.86 -> 580.65".
  std::string Describe() const;
};

inline constexpr std::string_view kMethodKey = "method";

bool IsFromNcclTests(const Launch& launch);

// How rankbench measured: "slices" or "repetitions". Empty for the files of other programs.
std::string MethodOf(const Launch& launch);

// The libcuda that was loaded, such as "595.45.04", or where that is not recorded the kernel's
// driver. If the two differ, "595.45.04 over 580.178.04". Empty if the context names neither.
std::string DriverOf(const Context& context);

// Whether `key` is one of the two from which that comes.
bool NamesDriver(std::string_view key);

// The host or hosts that a launch ran on, or empty.
std::string HostOf(const Launch& launch);

// The same, one by one.
std::vector<std::string> HostsOf(const Launch& run);

// What launches have in common that can be held against each other: the values of `keys`, or by
// default their hardware and layout. The key `by` is left out.
std::string KindOf(const Launch& launch, const std::vector<std::string>& keys = {},
                   const std::string& by = "");

// Whether `key` describes software or a setting that is known to change times.
bool IsSetting(std::string_view key);

// Where launches disagree, their values are listed: "570.86 | 580.65".
Context MergeContexts(const Launches& launches);

// What differs, the likeliest causes first, without what always does, such as the date.
std::vector<ContextChange> DiffContexts(const Context& baseline, const Context& contender);

// Whether `key` tells machines apart, and not their software or settings.
bool NamesMachine(std::string_view key);

// Why launches measured different things, if they did: backends, GPU sharing or layouts differ.
std::optional<std::string> FindMismatch(const Launches& launches);

// That the sides ran on different machines, measured by different methods, or count threaded times
// differently.
Warnings FindCaveats(const Launches& baseline, const Launches& contender);

// nccl-tests reports the mean over ranks and rankbench the slowest rank. If both wrote some of
// `groups`, this puts all times and bandwidths on the mean and returns true.
bool UseRankMeansIfMixed(std::initializer_list<std::vector<Launch>*> groups);

}  // namespace rankbench::compare
