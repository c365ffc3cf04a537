#include "rankbench/benchmarks/training/pinning/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "rankbench/benchmarks/training/data/cifar.h"
#include "rankbench/benchmarks/training/data/files.h"
#include "rankbench/benchmarks/training/data/image_folder.h"
#include "rankbench/benchmarks/training/data/synthetic.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/memory.h"

namespace rankbench {
namespace {

constexpr int kImageNetClasses = 1000;
constexpr int kSyntheticCifarImages = 1000;
constexpr int kSyntheticImageNetImages = 100;

}  // namespace

Source::Source(Suite& suite, Corpus corpus, std::string folder)
    : suite_(suite), corpus_(corpus), folder_(std::move(folder)) {}

std::string Source::name() const {
  return std::string(corpus_ == Corpus::kCifar10 ? "cifar10" : "imagenet") +
         (folder_.empty() ? "_synthetic" : "");
}

void Source::Open() {
  if (data_) return;
  const std::filesystem::path folder = folder_.empty() ? Generate() : folder_.c_str();
  const IndexObserver observer = {
      .progress =
          [&](std::size_t images) {
            suite_.Progress(fmt::format("indexing {}: {} images", name(), images));
          },
      .warn = [&](const std::string& message) { suite_.Warn(Printable(message)); }};
  data_ = corpus_ == Corpus::kCifar10 ? OpenCifar(folder) : OpenImageFolder(folder, observer);
  if (const int ranks = suite_.world().size(); data_->size() < static_cast<std::size_t>(ranks)) {
    throw InputError(
        fmt::format("{}: too few images for {} ranks, which need one each, but it has {}",
                    folder.string(), ranks, data_->size()));
  }
  Describe();
}

// The ranks of a host divide the files among them.
void Source::FillPageCache() {
  if (!std::exchange(fills_page_cache_, false)) return;
  const Layout& layout = suite_.world().layout();
  const int rank = suite_.world().rank();
  const std::size_t parts = layout.RanksOn(layout.HostOf(rank)).size();
  const std::size_t part = layout.LocalRank(rank);
  std::string path;
  for (std::size_t i = data_->size() * part / parts; i < data_->size() * (part + 1) / parts; ++i) {
    const std::string previous = std::exchange(path, data_->PathOf(static_cast<Sample>(i)));
    if (path == previous) continue;
    suite_.Progress(fmt::format("reading {}: {}%", name(), 100 * i * parts / data_->size()));
    CacheFile(path);
  }
}

int Source::classes() const {
  return std::max(data_->classes(), corpus_ == Corpus::kImageNet ? kImageNetClasses : 0);
}

void Source::ReportFault(const std::string& path_and_cause) {
  if (reported_.insert(path_and_cause).second) suite_.Warn("left out " + path_and_cause);
}

std::filesystem::path Source::Generate() {
  suite_.Progress("generating " + name());
  const std::filesystem::path& folder = generated_.emplace().path();
  const int ranks = suite_.world().size();
  if (corpus_ == Corpus::kCifar10) {
    WriteSyntheticCifar(folder, std::max(kSyntheticCifarImages, ranks));
  } else {
    WriteSyntheticImageNet(folder, std::max(kSyntheticImageNetImages, ranks));
  }
  return folder;
}

void Source::Describe() {
  const std::size_t bytes = data_->bytes();
  suite_.Describe(name() + "_images", std::to_string(data_->size()));
  suite_.Describe(name() + "_classes", std::to_string(data_->classes()));
  suite_.Describe(name() + "_bytes", std::to_string(bytes));
  fills_page_cache_ = bytes <= AvailableMemoryBytes();
  suite_.Describe(name() + "_fits_page_cache", fills_page_cache_ ? "true" : "false");
}

}  // namespace rankbench
