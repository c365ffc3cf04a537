// The first step of `check`: whose each file is, and which runs count.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/read/load.h"

namespace rankbench::compare {

// A counter of a row that counts: how many older runs, which do not, had nearly the same time.
inline constexpr std::string_view kOlderAlike = "older runs alike";

struct FleetRuns {
  // Those of the same hosts are newest first. Each has a date and names its hosts, and has only the
  // rows that no newer run of them has. A launch that was lost is an incomplete one.
  std::vector<Launch> launches;
  std::vector<UnusableFile> unusable;  // Those that count as no host's.
  std::vector<std::string> notes;
};

// `listed` are the hosts of --hosts, by which names they are then called. Throws InputError.
FleetRuns LoadRuns(const std::vector<std::string>& paths, const ReadOptions& options,
                   const std::vector<std::string>& listed, Warnings& warnings);

// Whether `scontrol` would read `name` as that one host, and not as all, several or a file.
bool IsOneHost(std::string_view name);

}  // namespace rankbench::compare
