#include "rankbench/common/result/known_families.h"

#include <algorithm>

namespace rankbench {
namespace {

// The two tables as releases 0.1.0 and 0.2.0 drew them. They are fixed, whatever the families do.
TableInfo StoredScalingTable() {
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

TableInfo StoredModesTable() {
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

// Release 0.2.0 described its families, but left this to the reader.
void AddWhatWasImplied(std::string_view family, FamilyInfo& info) {
  if (info.layout.mode.empty()) {
    if (info.table == TableLayout::kScaling) info.layout = StoredScalingTable();
    if (info.table == TableLayout::kModes) info.layout = StoredModesTable();
  }
  if (family == "peer_copy") {
    for (CounterInfo& counter : info.counters) counter.directed |= counter.name == "GBps";
  }
  const bool is_traffic = family == "overlap" || family == "fsdp_traffic" || family == "replay";
  if (is_traffic && std::ranges::count(info.counters, "collectives", &CounterInfo::name) == 0) {
    info.counters.push_back({.name = "collectives", .whole = true});
  }
}

FamilyInfo UndescribedInfo(std::string_view family) {
  const bool is_copy = family == "h2d_copy" || family == "d2h_copy" || family == "d2d_copy";
  FamilyInfo info{.counters = {AlgorithmBandwidth(is_copy ? CopyLimits() : std::vector<Limit>()),
                               BusBandwidth(),
                               TotalThroughput(),
                               {"GBps", "GB/s", Better::kHigher, false, "own rate"},
                               {"compute_ms", "ms", Better::kLower, false, "compute", 1.25}}};
  if (family == "ddp_step") info.table = TableLayout::kScaling;
  if (family == "memory_pinning" || family == "data_loading") {
    info.table = TableLayout::kModes;
    info.counters.push_back({"data_wait_ms", "ms", Better::kLower, false, "waiting for data", 0});
  }
  return info;
}

}  // namespace

double BusFactor(std::string_view family, int ranks) {
  const auto* found = std::ranges::find(kKnownCollectives, family, &KnownCollective::family);
  return kKnownCollectives.at(found - kKnownCollectives.begin()).BusFactor(ranks);
}

// Pinned copies reach 77% to 88% of PCIe or C2C. A copy within the device reads and writes each
// byte, and is no test of the memory where a copy engine makes it.
std::vector<Limit> CopyLimits() {
  return {{.rate = LineRate::kHostLink, .variant = "pinned", .healthy = 0.7},
          {.rate = LineRate::kHostLink, .variant = "pageable"},
          {.rate = LineRate::kGpuMemory, .factor = 0.5}};
}

std::vector<Limit> FabricLimits(double healthy_on_nvlink, double healthy_on_network) {
  return {{.rate = LineRate::kNvLink, .variant = "per_host", .healthy = healthy_on_nvlink},
          {.rate = LineRate::kNetwork, .healthy = healthy_on_network},
          {.rate = LineRate::kNvLink, .healthy = healthy_on_nvlink}};
}

FamilyInfo InfoOf(std::string_view family, const Families& described) {
  const auto found = described.find(family);
  FamilyInfo info = found == described.end() ? UndescribedInfo(family) : found->second;
  AddWhatWasImplied(family, info);
  return info;
}

}  // namespace rankbench
