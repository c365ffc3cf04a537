#include "rankbench/common/base/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "rankbench/common/base/text.h"

namespace rankbench {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::optional<int> DescriptorAt(std::filesystem::path path) {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;  // As many as Linux follows.
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    if (fs::equivalent(path.parent_path(), "/proc/self/fd", error)) {
      return ParseNumber<int>(path.filename().native());
    }
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return std::nullopt;
}

bool IsReplaceable(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  return !exists(status) || (is_regular_file(status) && !DescriptorAt(path));
}

std::filesystem::path FollowLinks(std::filesystem::path path) {
  std::error_code error;
  for (int hops = 0; hops < 40 && std::filesystem::is_symlink(path, error); ++hops) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return path;
}

std::FILE* OpenToWrite(const std::filesystem::path& path, const char* mode) {
  const std::optional<int> descriptor = DescriptorAt(path);
  if (!descriptor) return std::fopen(path.c_str(), mode);
  const int copy = fcntl(*descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return nullptr;
  std::FILE* file = fdopen(copy, mode);
  if (file == nullptr) close(copy);
  return file;
}

}  // namespace rankbench
