#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rankbench/common/result/row.h"

namespace rankbench {

struct PcieLink {
  unsigned generation = 0;  // 0 where unknown.
  unsigned width = 0;
};

// What was seen of one GPU over a run.
class GpuHealth {
 public:
  // `best_link` is what both the GPU and its slot can do.
  explicit GpuHealth(PcieLink best_link) : best_link_(best_link) {}

  // `throttle_reasons` is NVML's bit mask.
  void Note(PcieLink link, std::uint64_t throttle_reasons);

  Context Describe() const;
  std::vector<std::string> Problems() const;

 private:
  PcieLink best_link_;
  PcieLink link_;  // The fastest seen, since an idle GPU slows its link down.
  std::uint64_t throttle_reasons_ = 0;
};

}  // namespace rankbench
