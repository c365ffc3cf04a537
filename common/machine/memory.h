#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string_view>

namespace rankbench {

// The memory that can be had now without swapping: the kernel's estimate, or the limit of this
// process's control group where that is lower. `root` is where /proc and /sys are.
std::size_t AvailableMemoryBytes(const std::filesystem::path& root = "/");

// An entry of /proc/self/status, such as "VmRSS:".
std::optional<std::size_t> ProcessBytes(std::string_view key);

}  // namespace rankbench
