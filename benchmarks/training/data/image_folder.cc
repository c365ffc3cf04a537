#include "rankbench/benchmarks/training/data/image_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <optional>
#include <vector>

#include "rankbench/benchmarks/training/data/files.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

namespace fs = std::filesystem;

// In the order of preference.
constexpr auto kSplits = std::to_array<std::string_view>(
    {"train", "ilsvrc2012_img_train", "val", "ilsvrc2012_img_val", "valid", "validation", "test"});
constexpr auto kKagglePaths =
    std::to_array<std::string_view>({"ILSVRC/Data/CLS-LOC", "Data/CLS-LOC", "CLS-LOC"});
constexpr int kDeepest = 8;

bool IsSplitName(std::string_view name) {
  return std::ranges::count(kSplits, InLowerCase(name)) > 0;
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
    const auto name = std::ranges::find(listing.folders, split, InLowerCase);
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

struct ClassFolders {
  std::filesystem::path root;  // Holds the class folders, or the images of a flat set.
  std::vector<std::filesystem::path> passed_over;  // What the user may have meant instead.
};

// Looks in `given`, its train/ or val/, or the same inside Kaggle's layout. Throws InputError.
ClassFolders FindClassFolders(const fs::path& given) {
  ClassFolders found{.root = given};
  for (int depth = 0; depth < kDeepest; ++depth) {
    const std::optional<fs::path> below = StepDown(found.root, found.passed_over);
    if (!below) break;
    found.root = *below;
  }
  return found;
}

// Asking a network file system about a million files takes minutes, so these many stand for all.
constexpr std::size_t kProbes = 1000;

class ImageFolder final : public DataSet {
 public:
  void Add(const fs::path& folder, const std::vector<std::string>& names, int label) {
    if (names.empty()) return;
    for (const std::string& name : names) {
      entries_.push_back({names_.size(), folders_.size()});
      names_.append(name).push_back('\0');
    }
    folders_.push_back({folder / "", label});
  }

  std::size_t size() const override { return entries_.size(); }
  int classes() const override { return folders_.empty() ? 0 : folders_.back().label + 1; }
  int LabelOf(Sample sample) const override { return folders_[entries_[sample].folder].label; }

  std::string PathOf(Sample sample) const override {
    return folders_[entries_[sample].folder].path + &names_[entries_[sample].name];
  }

  std::size_t bytes() const override {
    const std::vector<Sample> probes = Probes();
    std::size_t total = 0;
    for (const Sample sample : probes) {
      std::error_code error;
      const std::uintmax_t file_bytes = fs::file_size(PathOf(sample), error);
      if (!error) total += file_bytes;
    }
    return total * size() / probes.size();
  }

  void Load(Sample sample, Image& image) const override {
    const InputFile file(PathOf(sample));
    if (file.size() > kMaxImageFileBytes) {
      throw InputError("the file is past the limit of " + FormatBytes(kMaxImageFileBytes));
    }
    const auto contents = std::make_unique_for_overwrite<char[]>(file.size());
    file.Read({contents.get(), file.size()});
    DecodeImage({contents.get(), file.size()}, image);
  }

  // Evenly spread.
  std::vector<Sample> Probes() const {
    std::vector<Sample> probes(std::min(size(), kProbes));
    for (std::size_t i = 0; i < probes.size(); ++i) probes[i] = i * size() / probes.size();
    return probes;
  }

 private:
  struct Folder {
    std::string path;
    int label;
  };
  struct Entry {
    std::size_t name;  // Where it starts in names_.
    std::size_t folder;
  };

  std::vector<Folder> folders_;
  std::vector<Entry> entries_;
  std::string names_;
};

// Things of one kind that are not indexed.
struct Leftovers {
  std::size_t count = 0;
  fs::path first;

  void Add(const fs::path& folder, const std::vector<std::string>& names) {
    if (count == 0 && !names.empty()) first = folder / names.front();
    count += names.size();
  }
};

class Indexer {
 public:
  Indexer(ImageFolder& index, const IndexObserver& observer) : index_(index), observer_(observer) {}

  void Run(const fs::path& root) {
    const Listing listing = List(root);
    archives_.Add(root, listing.archives);
    above_ = {root};
    for (const std::string& name : listing.folders) {
      const int label = index_.classes();
      if (name != "lost+found") AddTree(root / name, label);
      if (index_.classes() == label) empty_folders_.Add(root, {name});
    }
    // Where most images lie at the top, a folder beside them is the stray.
    if (listing.images.size() > index_.size()) return AddFlat(root, listing);
    if (index_.size() == 0 && archives_.count > 0) RefuseArchive(archives_.first);
    if (index_.size() == 0) {
      throw InputError(root.string() + ": no images here: expected folders of JPEG or PNG files");
    }
    Leftovers loose;
    loose.Add(root, listing.images);
    Mention(loose, "images outside the class folders");
    Mention(empty_folders_, "folders without images");
    Mention(archives_, "archives");
  }

 private:
  void AddTree(const fs::path& folder, int label) {
    std::error_code unreadable;
    const auto is_same = [&](const fs::path& path) {
      return fs::equivalent(path, folder, unreadable);
    };
    if (std::ranges::any_of(above_, is_same)) return;  // A link that leads back up.
    const Listing listing = List(folder);
    index_.Add(folder, listing.images, label);
    archives_.Add(folder, listing.archives);
    observer_.progress(index_.size());
    above_.push_back(folder);
    for (const std::string& name : listing.folders) AddTree(folder / name, label);
    above_.pop_back();
  }

  void AddFlat(const fs::path& root, const Listing& listing) {
    index_ = {};
    index_.Add(root, listing.images, 0);
    observer_.warn(root.string() + " is a flat folder of images, so they all get the label 0");
    Leftovers folders;
    folders.Add(root, listing.folders);
    Mention(folders, "folders beside the images");
  }

  void Mention(const Leftovers& leftovers, std::string_view kind) const {
    if (leftovers.count == 0) return;
    observer_.warn(fmt::format("{} are left out: {} in all, such as {}", kind, leftovers.count,
                               leftovers.first.string()));
  }

  ImageFolder& index_;
  const IndexObserver& observer_;
  std::vector<fs::path> above_;
  Leftovers archives_;
  Leftovers empty_folders_;
};

// Refuses a set of WebP files or of Git LFS pointers before it is measured as a very fast one.
void RequireAnImage(const ImageFolder& index, const fs::path& root) {
  std::string first_fault;
  for (const Sample sample : index.Probes()) {
    std::string cause = "neither JPEG nor PNG";
    try {
      std::array<char, 8> start = {};
      const InputFile file(index.PathOf(sample));
      file.Read(std::span(start).first(std::min(start.size(), file.size())));
      if (FormatOf({start.data(), start.size()}) != ImageFormat::kOther) return;
    } catch (const InputError& error) {
      cause = error.what();
    }
    if (first_fault.empty()) first_fault = index.PathOf(sample) + ": " + cause;
  }
  throw InputError(root.string() + ": no images here that can be read; " + first_fault);
}

}  // namespace

std::unique_ptr<DataSet> OpenImageFolder(const fs::path& folder, const IndexObserver& observer) {
  const auto [root, passed_over] = FindClassFolders(folder);
  auto index = std::make_unique<ImageFolder>();
  Indexer(*index, observer).Run(root);
  RequireAnImage(*index, root);
  if (!passed_over.empty()) {
    observer.warn(
        fmt::format("only {} is read. What is beside it is left out: {} in all, such as {}",
                    root.string(), passed_over.size(), passed_over.front().string()));
  }
  return index;
}

}  // namespace rankbench
