#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "rankbench/common/base/temporary_folder.h"

namespace rankbench {

// Stands in for the folder that holds /proc, /sys and /etc.
struct FakeRoot : TemporaryFolder {
  void Write(const std::filesystem::path& file, const std::string& contents) const {
    std::filesystem::create_directories((path() / file).parent_path());
    std::ofstream(path() / file) << contents;
  }
};

}  // namespace rankbench
