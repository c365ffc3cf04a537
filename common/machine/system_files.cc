#include "rankbench/common/machine/system_files.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "rankbench/common/base/text.h"

namespace rankbench {

std::string ReadSystemFile(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::string(Trim(text.view()));
}

std::string ReadSystemField(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string text; std::getline(file, text);) {
    const std::string_view line = text;
    const std::size_t colon = line.find(':');
    if (colon != std::string_view::npos && Trim(line.substr(0, colon)) == key) {
      return std::string(Trim(line.substr(colon + 1)));
    }
  }
  return "";
}

std::vector<std::filesystem::path> ListSystemFolder(const std::filesystem::path& path) {
  std::error_code absent;
  const std::filesystem::directory_iterator folder(path, absent);
  std::vector<std::filesystem::path> entries(begin(folder), end(folder));
  std::ranges::sort(entries);
  return entries;
}

std::vector<std::filesystem::path> ControlGroupFolders(const std::filesystem::path& root,
                                                       std::string_view controller) {
  const std::string memberships = ReadSystemFile(root / "proc/self/cgroup");
  std::vector<std::filesystem::path> folders;
  for (const std::string_view line : Split(memberships, '\n')) {
    const auto fields = Split(line, ':');  // Number, controllers (none in version 2), path.
    if (fields.size() < 3) continue;
    if (!fields[1].empty() && std::ranges::count(Split(fields[1], ','), controller) == 0) continue;
    folders.push_back(root / "sys/fs/cgroup" / (fields[1].empty() ? "" : controller));
    for (const auto& name : std::filesystem::path(fields[2]).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

}  // namespace rankbench
