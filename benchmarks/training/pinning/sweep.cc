#include "rankbench/benchmarks/training/pinning/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <set>
#include <vector>

#include "rankbench/benchmarks/training/models/catalogue.h"
#include "rankbench/benchmarks/training/runtime.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// The settings that run without flags, with their mode still to be chosen.
std::vector<Pipeline> Defaults(const Suite& suite, Corpus corpus) {
  const auto large = [&](int size_on_gpu) {
    return suite.on_gpu() ? Pipeline{.image_size = size_on_gpu, .batch_size = 100, .workers = 8}
                          : Pipeline{.image_size = 64, .batch_size = 8, .workers = 1};
  };
  const Pipeline tutorial = {.image_size = 32, .batch_size = 4, .workers = 0};
  if (corpus == Corpus::kImageNet) return {large(256)};
  if (suite.quick()) return {tutorial};
  return {tutorial, large(512)};
}

// Each default with every combination of the flags' values in its place, and none twice.
std::vector<Pipeline> Settings(const Suite& suite, const TrainingOptions& flags, Corpus corpus) {
  std::vector<Pipeline> settings = Defaults(suite, corpus);
  const auto vary = [&](int Pipeline::* field, const std::vector<int>& values) {
    constexpr std::size_t kMostSettings = 10'000;
    if (values.empty()) return;
    if (settings.size() * values.size() > kMostSettings) {
      throw InputError(fmt::format(
          "--image_size, --batch_size and --workers give more than the limit of {} combinations",
          kMostSettings));
    }
    for (Pipeline setting : std::exchange(settings, {})) {
      for (const int value : values) {
        setting.*field = value;
        if (std::ranges::count(settings, setting) == 0) settings.push_back(setting);
      }
    }
  };
  vary(&Pipeline::image_size, flags.image_sizes);
  vary(&Pipeline::batch_size, flags.batch_sizes);
  vary(&Pipeline::workers, flags.workers);
  return settings;
}

bool IsOffered(const Suite& suite, Corpus corpus, const LoadingWork& work) {
  const LoadMode mode = work.pipeline.mode;
  if (corpus == Corpus::kCifar10 && mode == LoadMode::kTunedNvjpeg) return false;
  if (suite.core()) return !work.model.empty() && mode <= LoadMode::kPinned;
  if (!suite.quick()) return true;
  if (work.model.empty()) return corpus == Corpus::kImageNet && mode >= LoadMode::kTuned;
  return corpus == Corpus::kImageNet || mode <= LoadMode::kPinned;
}

// A loader's slices scatter by 5 to 10%, and six of them leave the gain of pinning open by 15%
// either way. The presets that have a time to keep spend it on the two modes that the gain
// compares. On the host a step is too slow for more slices than usual.
double SlicesSeconds(const Suite& suite, LoadMode mode) {
  if (!suite.on_gpu()) return Timing().slices_seconds;
  if (!suite.quick() && !suite.core()) return std::numeric_limits<double>::infinity();
  return mode <= LoadMode::kPinned ? 1.5 : 0.6;
}

Case CaseOf(const Case& registered, const LoadingWork& work, LoadMode mode) {
  Case named = registered.With(work.source->name());
  if (!work.model.empty()) named = named.With(work.model);
  named = named.With(NameOf(mode))
              .With("size", work.pipeline.image_size)
              .With("batch", work.pipeline.batch_size)
              .With("workers", work.pipeline.workers);
  return work.epochs ? named.With("epochs", *work.epochs) : named;
}

// What the rows of both families share, so that a data set is opened and a warning given once. It
// ends with the last of their cases.
struct Shared {
  Shared(Suite& suite, const TrainingOptions& flags)
      : sources{Source(suite, Corpus::kCifar10, flags.cifar10),
                Source(suite, Corpus::kImageNet, flags.imagenet)} {}

  static std::shared_ptr<Shared> Get(Suite& suite, const TrainingOptions& flags) {
    static std::weak_ptr<Shared> current;
    std::shared_ptr<Shared> shared = current.lock();
    if (!shared) current = shared = std::make_shared<Shared>(suite, flags);
    return shared;
  }

  std::array<Source, 2> sources;
  std::set<int> warned_of_workers;
};

void Prepare(Suite& suite, Shared& shared, const LoadingWork& work) {
  const Pipeline& pipeline = work.pipeline;
  if (!work.model.empty()) {
    CheckModelInput(work.model, pipeline.batch_size, pipeline.image_size);
  }
  work.source->Open();
  if (work.epochs) work.source->FillPageCache();
  if (pipeline.workers > work.cores && shared.warned_of_workers.insert(pipeline.workers).second) {
    suite.Warn(fmt::format("{} workers are more than a rank's allowed cores ({}): they take turns",
                           pipeline.workers, work.cores));
  }
}

void AddModes(Suite& suite, const Case& registered, const std::shared_ptr<Shared>& shared,
              LoadingWork work) {
  for (const LoadMode mode : kLoadModes) {
    work.pipeline.mode = mode;
    work.slices_seconds = SlicesSeconds(suite, mode);
    if (!IsOffered(suite, work.source->corpus(), work)) continue;
    Case& added = suite.Add(CaseOf(registered, work, mode));
    work.seed = std::hash<std::string>()(added.name);
    added.parameter = work;
    added.prepare = [&suite, shared, work] { Prepare(suite, *shared, work); };
    if (mode == LoadMode::kPinned) {
      added.baseline = CaseOf(registered, work, LoadMode::kPageable).name;
    }
  }
}

}  // namespace

void AddLoadingCases(Suite& suite, const Case& registered, const TrainingOptions& flags,
                     const std::vector<std::string>& models) {
  DescribeTorch(suite);
  const int cores = CoresPerRank(suite.world());
  const bool quick = suite.options().preset == Preset::kQuick || suite.core();
  const std::shared_ptr<Shared> shared = Shared::Get(suite, flags);
  for (Source& source : shared->sources) {
    for (const Pipeline& setting : Settings(suite, flags, source.corpus())) {
      for (const std::string& model : models) {
        AddModes(suite, registered, shared, {setting, model, flags.epochs, cores, quick, &source});
      }
    }
  }
}

}  // namespace rankbench
