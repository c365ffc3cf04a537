#pragma once

#include "rankbench/common/result/table_info.h"

namespace rankbench {

// The step of each model on more and more ranks, below the same step without DDP.
inline TableInfo DdpTable() {
  using enum TableInfo::Form;
  return {.variants = {{"model", 1}, {"wrapper", 2}, {"mode", 3}},
          .mode = "wrapper",
          .baseline = "no_ddp",
          .columns = {{"TFLOP/s", "model_tflops"},
                      {"of bf16 peak", "model_tflops", kOfLimit},
                      {"scaling", "scaling_efficiency", kPercent},
                      {"exposed comm", "exposed_comm_ms", kMilliseconds},
                      {"peak memory", "peak_memory_bytes", kBytes}},
          .workloads = {{"{model}, {mode}, batches of {batch} x {sequence} tokens",
                         {"batch", "sequence"},
                         "tokens/s",
                         "total_tokens_per_second"},
                        {"{model}, {mode}, batches of {batch} x 3 x {size} x {size}",
                         {"batch"},
                         "ex/s",
                         "total_examples_per_second"}},
          .setting = {"bucket_mb", "bucket", "MiB"},
          .legend = "ex/s: examples per second",
          .tunables = {{"--bucket_mb", "bucket_mb"}, {"--batch_size", "batch"}},
          .merit = {"Examples per second on all ranks", "total_examples_per_second"}};
}

}  // namespace rankbench
