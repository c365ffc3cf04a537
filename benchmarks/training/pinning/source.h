#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "rankbench/benchmarks/training/data/data_set.h"
#include "rankbench/common/base/temporary_folder.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {

enum class Corpus { kCifar10, kImageNet };

// The user's data set, or else a generated stand-in. It is opened only if a selected case uses it.
class Source {
 public:
  // `folder` is empty for a stand-in.
  Source(Suite& suite, Corpus corpus, std::string folder);

  Corpus corpus() const { return corpus_; }

  // "cifar10" or "imagenet", with "_synthetic" for a stand-in.
  std::string name() const;

  // For Case::prepare. Does its work once, and describes the data in the result's context.
  void Open();

  // For Case::prepare, after Open. Reads every file once if they all fit into the page cache, so
  // that the first row to pass over them is not the only one to wait for the storage.
  void FillPageCache();

  const DataSet& data() const { return *data_; }

  // The outputs that a model needs. A part of ImageNet trains the same model as the whole.
  int classes() const;

  // Warns of an image that is left out, the first time that it is.
  void ReportFault(const std::string& path_and_cause);

 private:
  std::filesystem::path Generate();
  void Describe();

  Suite& suite_;
  Corpus corpus_;
  std::string folder_;
  std::optional<TemporaryFolder> generated_;
  std::unique_ptr<DataSet> data_;
  bool fills_page_cache_ = false;  // It fits, and has not been read yet.
  std::set<std::string> reported_;
};

}  // namespace rankbench
