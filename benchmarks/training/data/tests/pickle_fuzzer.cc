// The entry point for libFuzzer. See the README.

#include "rankbench/benchmarks/training/data/cifar_batch.h"
#include "rankbench/common/base/error.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) try {
  const rankbench::CifarBatch batch = rankbench::ParseCifarBatch({bytes, size});
  rankbench::Image image;
  for (std::size_t i = 0; i < batch.labels.size(); ++i) batch.Load(i, image);
  return 0;
} catch (const rankbench::InputError&) {
  return 0;
}
