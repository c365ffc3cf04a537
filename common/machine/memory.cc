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

std::size_t ControlGroupLimit(const fs::path& root) {
  std::size_t lowest = kUnlimited;
  for (const fs::path& folder : ControlGroupFolders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      const auto limit = ParseNumber<std::size_t>(ReadSystemFile(folder / file));
      lowest = std::min(lowest, limit.value_or(kUnlimited));
    }
  }
  return lowest;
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
