#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

// For /proc and /sys, where a file that is absent or unreadable is normal and reads as empty.

// Without the blanks around it.
std::string ReadSystemFile(const std::filesystem::path& path);

// The value on the first line of the form "key: value".
std::string ReadSystemField(const std::filesystem::path& path, std::string_view key);

// Sorted.
std::vector<std::filesystem::path> ListSystemFolder(const std::filesystem::path& path);

// The folders of this process's control group for `controller`, in version 1 and 2, and those of
// all groups above it, whose limits hold too. `root` is where /proc and /sys are.
std::vector<std::filesystem::path> ControlGroupFolders(const std::filesystem::path& root,
                                                       std::string_view controller);

}  // namespace rankbench
