#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// An empty list or path leaves the choice to the benchmark.
struct TrainingOptions {
  std::vector<std::string> models;
  std::vector<int> batch_sizes;
  std::vector<int> image_sizes;
  std::vector<int> workers;
  std::vector<int> bucket_mb;
  std::optional<int> epochs;
  std::string cifar10;
  std::string imagenet;

  bool operator==(const TrainingOptions&) const = default;
};

// The flags that the training families share. It needs no LibTorch.
class TrainingFixture : public Fixture {
 public:
  void DeclareFlags(Flags& flags) override {
    Flags own = flags.Under("Training");
    own.Words("models", flags_.models, "Models by name");
    own.Integers("batch_size", flags_.batch_sizes, 1, 1'000'000, "Examples per rank and step");
    own.Integers("image_size", flags_.image_sizes, 1, 16'384, "Pixels along each side");
    own.Integers("sequence_length", sequence_lengths_, 1, 1'000'000, "Tokens in each sequence");
    own.Integers("workers", flags_.workers, 0, 1024, "Loader threads per rank");
    own.Integers("bucket_mb", flags_.bucket_mb, 1, 1'000'000, "DDP's bucket size in MiB");
    own.Integer("epochs", flags_.epochs, 1, 1'000'000, "Time whole passes over the data");
    own.Folder("cifar10", flags_.cifar10, "CIFAR-10, binary or pickled");
    own.Folder("imagenet", flags_.imagenet, "ImageNet, as class folders");
  }

 protected:
  const TrainingOptions& flags() const { return flags_; }
  const std::vector<int>& sequence_lengths() const { return sequence_lengths_; }

 private:
  TrainingOptions flags_;
  std::vector<int> sequence_lengths_;
};

}  // namespace rankbench
