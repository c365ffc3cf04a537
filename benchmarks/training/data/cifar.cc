#include "rankbench/benchmarks/training/data/cifar.h"

#include <algorithm>
#include <map>
#include <vector>

#include "rankbench/benchmarks/training/data/cifar_batch.h"
#include "rankbench/benchmarks/training/data/files.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

namespace fs = std::filesystem;

// The files data_batch_N<suffix>, by N.
std::vector<fs::path> BatchFiles(const fs::path& folder, std::string_view suffix) {
  constexpr std::string_view kPrefix = "data_batch_";
  std::multimap<unsigned, fs::path> numbered;
  for (const std::string& name : List(folder).others) {
    if (!name.starts_with(kPrefix) || !name.ends_with(suffix)) continue;
    const auto number = name.substr(kPrefix.size(), name.size() - kPrefix.size() - suffix.size());
    if (const auto n = ParseNumber<unsigned>(number)) numbered.emplace(*n, folder / name);
  }
  std::vector<fs::path> files;
  for (const auto& [number, file] : numbered) files.push_back(file);
  return files;
}

std::vector<fs::path> FindBatchFiles(const fs::path& root) {
  const Listing listing = List(root);
  std::vector<fs::path> folders = {root};
  for (const std::string& name : listing.folders) {
    if (name.starts_with("cifar-10-batches-")) folders.push_back(root / name);
  }
  for (const fs::path& folder : folders) {
    for (const std::string_view suffix : {".bin", ""}) {
      if (auto files = BatchFiles(folder, suffix); !files.empty()) return files;
    }
  }
  if (!listing.archives.empty()) RefuseArchive(root / listing.archives.front());
  throw InputError(root.string() +
                   ": no CIFAR-10 images here: expected data_batch_1.bin or data_batch_1, or a "
                   "folder cifar-10-batches-bin or cifar-10-batches-py with them");
}

class Cifar final : public DataSet {
 public:
  void Add(const fs::path& path) try {
    const InputFile file(path);
    Part part = {.path = path, .first = size_, .mapping = file.Map()};
    part.batch = ParseCifarBatch({part.mapping.get(), file.size()});
    size_ += part.batch.labels.size();
    bytes_ += file.size();
    parts_.push_back(std::move(part));
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }

  std::size_t size() const override { return size_; }
  int classes() const override { return kCifarClasses; }
  std::size_t bytes() const override { return bytes_; }
  std::string PathOf(Sample sample) const override { return PartOf(sample).path; }

  int LabelOf(Sample sample) const override {
    const Part& part = PartOf(sample);
    return part.batch.labels[sample - part.first];
  }

  void Load(Sample sample, Image& image) const override {
    const Part& part = PartOf(sample);
    part.batch.Load(sample - part.first, image);
  }

 private:
  struct Part {
    std::string path;
    std::size_t first = 0;
    std::shared_ptr<const char> mapping;
    CifarBatch batch;
  };

  const Part& PartOf(Sample sample) const {
    return *(std::ranges::upper_bound(parts_, std::size_t{sample}, {}, &Part::first) - 1);
  }

  std::vector<Part> parts_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<DataSet> OpenCifar(const fs::path& folder) {
  auto cifar = std::make_unique<Cifar>();
  for (const fs::path& file : FindBatchFiles(folder)) cifar->Add(file);
  return cifar;
}

}  // namespace rankbench
