#include "rankbench/common/machine/memory.h"

#include <algorithm>
#include <fstream>
#include <limits>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/machine/system_files.h"

namespace rankbench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

// A limit on any group above this one holds too.
std::size_t LowestLimit(const fs::path& mount, const fs::path& group, const char* file) {
  std::size_t lowest = kUnlimited;
  for (fs::path folder = group.relative_path();; folder = folder.parent_path()) {
    const auto limit = ParseNumber<std::size_t>(ReadSystemFile(mount / folder / file));
    lowest = std::min(lowest, limit.value_or(kUnlimited));
    if (folder.empty()) return lowest;
  }
}

std::size_t ControlGroupLimit(const fs::path& root) {
  const fs::path mount = root / "sys/fs/cgroup";
  const std::string memberships = ReadSystemFile(root / "proc/self/cgroup");
  std::size_t limit = kUnlimited;
  for (const std::string_view line : Split(memberships, '\n')) {
    const auto fields = Split(line, ':');  // Number, controllers (none in version 2), path.
    if (fields.size() < 3) continue;
    if (fields[1].empty()) {
      limit = std::min(limit, LowestLimit(mount, fields[2], "memory.max"));
    } else if (fields[1] == "memory") {
      limit = std::min(limit, LowestLimit(mount / "memory", fields[2], "memory.limit_in_bytes"));
    }
  }
  return limit;
}

}  // namespace

std::size_t AvailableMemoryBytes(const fs::path& root) {
  const std::string field = ReadSystemField(root / "proc/meminfo", "MemAvailable");
  const auto kibibytes = ParseNumber<std::size_t>(Split(field, ' ').front());
  return std::min(kibibytes ? *kibibytes * kKiB : kUnlimited, ControlGroupLimit(root));
}

std::optional<std::size_t> ProcessBytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    std::size_t kib = 0;
    if (word == key && status >> kib) return kib * kKiB;
  }
  return std::nullopt;
}

}  // namespace rankbench
