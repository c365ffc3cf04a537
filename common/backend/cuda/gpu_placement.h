#pragma once

#include <map>
#include <string>

#include "rankbench/common/backend/select.h"

namespace rankbench {

// Where the ranks' GPUs are in relation to each other, and what that means for NCCL.
class GpuPlacement {
 public:
  // Every rank must make one, before its first communicator. Where ranks share a GPU, it tells NCCL
  // what to take them for. Throws InputError on all ranks alike.
  GpuPlacement(const Gpu& gpu, const BackendRequest& request, const World& world);

  bool shared_as_node() const { return shared_ && shared_as_ == SharedAs::kNode; }

  Context Describe() const;

  // As Backend's. An obstacle is no reason to refuse the launch, whose other benchmarks need no
  // NCCL.
  void CheckReach(const Group& group) const;

 private:
  void FindObstacles(const Gpu& gpu, const World& world);

  int rank_;
  SharedAs shared_as_;
  bool shared_ = false;
  bool any_obstacle_ = false;             // On any rank.
  std::map<int, std::string> obstacles_;  // This rank's, by the other rank.
};

}  // namespace rankbench
