#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "rankbench/benchmarks/training/data/data_set.h"

namespace rankbench {

struct IndexObserver {
  std::function<void(std::size_t images)> progress = [](std::size_t) {};

  // About what was left out or assumed.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

// Lists the images in class folders, in the order and with the labels of torchvision's ImageFolder.
// It keeps only their names, and decodes none. Throws InputError, naming folder and cause.
std::unique_ptr<DataSet> OpenImageFolder(const std::filesystem::path& folder,
                                         const IndexObserver& observer = {});

}  // namespace rankbench
