#include "rankbench/benchmarks/training/data/class_folders.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <iterator>
#include <optional>

#include "rankbench/benchmarks/training/data/files.h"

namespace rankbench {
namespace {

namespace fs = std::filesystem;

// In the order of preference.
constexpr auto kSplits = std::to_array<std::string_view>(
    {"train", "ILSVRC2012_img_train", "val", "ILSVRC2012_img_val", "valid", "validation", "test"});
constexpr auto kKagglePaths =
    std::to_array<std::string_view>({"ILSVRC/Data/CLS-LOC", "Data/CLS-LOC", "CLS-LOC"});
constexpr int kDeepest = 8;

bool SameName(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

bool IsSplitName(std::string_view name) {
  return std::ranges::any_of(kSplits, std::bind_front(SameName, name));
}

// "train" may also be a class, beside "car" and "ship". Then it holds images as they do.
bool IsSplit(const fs::path& folder, const Listing& listing, std::string_view name) {
  const auto holds_images = [&](std::string_view child) {
    return !List(folder / child).images.empty();
  };
  const auto is_class = [&](const auto& child) {
    return !IsSplitName(child) && holds_images(child);
  };
  return !holds_images(name) || std::ranges::none_of(listing.folders, is_class);
}

// Beside a split, only other splits go without saying.
std::vector<fs::path> BesideTheSplits(const fs::path& folder, const Listing& listing) {
  std::vector<fs::path> others;
  others.reserve(listing.archives.size() + listing.folders.size());
  for (const std::string& name : listing.archives) others.push_back(folder / name);
  for (const std::string& name : listing.folders) {
    if (!IsSplitName(name)) others.push_back(folder / name);
  }
  return others;
}

std::optional<fs::path> StepDown(const fs::path& folder, std::vector<fs::path>& passed_over) {
  const Listing listing = List(folder);
  std::error_code unreadable;
  for (const std::string_view path : kKagglePaths) {
    if (fs::is_directory(folder / path, unreadable)) return folder / path;
  }
  for (const std::string_view split : kSplits) {
    const auto name = std::ranges::find_if(listing.folders, std::bind_front(SameName, split));
    if (name == listing.folders.end() || !IsSplit(folder, listing, *name)) continue;
    std::ranges::move(BesideTheSplits(folder, listing), std::back_inserter(passed_over));
    return folder / *name;
  }
  // A lone folder of folders is what an archive unpacks to, not a class.
  if (listing.folders.size() == 1 && listing.images.empty()) {
    fs::path lone = folder / listing.folders.front();
    if (const Listing inner = List(lone); inner.images.empty() && !inner.folders.empty()) {
      return lone;
    }
  }
  return std::nullopt;
}

}  // namespace

ClassFolders FindClassFolders(const fs::path& given) {
  ClassFolders found{.root = given};
  for (int depth = 0; depth < kDeepest; ++depth) {
    const std::optional<fs::path> below = StepDown(found.root, found.passed_over);
    if (!below) break;
    found.root = *below;
  }
  return found;
}

}  // namespace rankbench
