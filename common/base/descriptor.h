#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>

namespace rankbench {

// The open descriptor of this process that `path` stands for, as /dev/stdout and /dev/fd/3 do.
std::optional<int> DescriptorAt(std::filesystem::path path);

// Like fopen, but such a path goes on where its descriptor stands. Opening it anew would empty the
// log in `program --out=/dev/stdout >> log`.
std::FILE* OpenToWrite(const std::filesystem::path& path, const char* mode);

}  // namespace rankbench
