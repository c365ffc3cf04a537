#include "rankbench/tools/compare/read/lost_launches.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <string_view>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/regex.h"
#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/text_file.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

// "all_reduce_12.log" gives "all_reduce_.log".
std::string WithoutDigits(const fs::path& path) {
  std::string name = path.filename();
  std::erase_if(name, IsDigit);
  return name;
}

// Nothing, the zeros that a dead host leaves, or what a launcher or a shell says of a crash.
bool HoldsOnlyAFailure(const fs::path& path) {
  static const Regex failure(
      "on signal [0-9]|Test (CUDA|NCCL) failure|Segmentation fault|core dumped|BAD "
      "TERMINATION|srun: error");
  std::string start(64 * kKiB, 0);
  std::ifstream file = OpenFile(path);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  return start.find_first_not_of(std::string_view(" \r\n\0", 4)) == std::string::npos ||
         failure.FoundIn(start);
}

}  // namespace

void RefuseLostLaunches(std::span<const Launch> launches,
                        std::span<const std::string> other_paths) {
  std::set<std::string> names;
  std::set<fs::path> extensions;
  for (const Launch& launch : launches) {
    names.insert(WithoutDigits(launch.path));
    extensions.insert(fs::path(launch.path).extension());
  }
  for (const std::string& other : other_paths) {
    const fs::path path = other;
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored) || path.filename().string().starts_with('.')) continue;
    if (names.contains(WithoutDigits(path)) ||
        (extensions.contains(path.extension()) && HoldsOnlyAFailure(path))) {
      throw InputError(
          Format("{}: it looks like a launch that left no result. If it is none, move it out of "
                 "the folder",
                 other));
    }
  }
}

void MarkCutLogs(std::span<Launch> launches) {
  const auto text = [](const Row& row) { return row.name.text(); };
  for (Launch& launch : launches) {
    if (std::ranges::count(launch.warnings, kNoFooter) == 0) continue;
    const std::size_t rows = launch.rows.size();
    const auto longer = std::ranges::find_if(launches, [&](const Launch& other) {
      return other.rows.size() > rows &&
             std::ranges::equal(launch.rows, std::span(other.rows).first(rows), {}, text, text);
    });
    if (longer == launches.end()) continue;
    launch.incomplete = Format("it is cut short: it has no footer, and {} goes on", longer->path);
  }
}

}  // namespace rankbench::compare
