#pragma once

#include "rankbench/common/mpi/group.h"

namespace rankbench {

// An ability of a Backend, for a benchmark that has another library connect the ranks.
class PeerReach {
 public:
  virtual ~PeerReach() = default;

  // Every member of `group` must call it, as Backend::Connect does. Throws InputError on all of
  // them where NCCL would fail because GPUs are confined to their ranks, or are MIG slices.
  virtual void CheckReach(const Group& group) = 0;
};

}  // namespace rankbench
