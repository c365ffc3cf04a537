#pragma once

#include <filesystem>
#include <vector>

namespace rankbench {

struct ClassFolders {
  std::filesystem::path root;  // Holds the class folders, or the images of a flat set.
  std::vector<std::filesystem::path> passed_over;  // What the user may have meant instead.
};

// Looks in `given`, its train/ or val/, or the same inside Kaggle's layout. Throws InputError.
ClassFolders FindClassFolders(const std::filesystem::path& given);

}  // namespace rankbench
