#pragma once

#include "rankbench/common/result/table_info.h"

namespace rankbench {

// The modes of each setting side by side, and whether pinning helps.
inline TableInfo LoadingTable() {
  using enum TableInfo::Form;
  constexpr const char* kGenerated = "a generated stand-in, not the real set";
  return {.variants = {{"data_set", 1}, {"mode", -1}},
          .mode = "mode",
          .baseline = "pageable",
          .columns = {{"images/s", "examples_per_second"},
                      {"all ranks", "total_examples_per_second", kTotal},
                      {"gain", "examples_per_second", kGain},
                      {"epoch", "epoch_seconds", kSeconds},
                      {"step", "", kSeconds},
                      {"data wait", "data_wait_ms", kMilliseconds},
                      {"copy", "copy_ms", kMilliseconds},
                      {"compute", "compute_ms", kMilliseconds},
                      {"left out", "images_left_out", kCount}},
          .phases = {{"data_wait_ms", "waiting for data"},
                     {"copy_ms", "copying"},
                     {"compute_ms", "computing"}},
          .source = "data_set",
          .facts = {{"", "cifar10_synthetic", kGenerated},
                    {"", "imagenet_synthetic", kGenerated},
                    {"{data_set}_images", "", "{} images"},
                    {"{data_set}_fits_page_cache", "true", "fits in the page cache"},
                    {"{data_set}_fits_page_cache", "false",
                     "does not fit in the page cache, so storage counts too"}},
          .question = {"pinned", "pinning", "copy_ms",
                       "No batch crosses a bus here, so these gains say nothing of a GPU's."},
          .tunables = {{"--workers", "workers"}, {"--batch_size", "batch"}},
          .merit = {"Examples per second on all ranks", "total_examples_per_second"}};
}

}  // namespace rankbench
