// Ways of handing out GPUs with which NCCL fails, in words that do not name the cause.

#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace rankbench {

// A rank's GPU, as another rank of its host learns of it.
struct PeerGpu {
  int rank = 0;
  std::string uuid;
  std::string pci_address;
  std::filesystem::path device_file;  // Empty where the rank cannot tell.
};

struct PeerPolicy {
  bool peer_to_peer = true;   // NCCL may use it.
  bool takes_slices = false;  // NCCL tells GPUs apart by UUID, and not by PCI address.
};

// Such as /dev/nvidia3. Empty unless this process can open it. `root` is where /proc and /dev are.
std::filesystem::path DeviceFileOf(const std::string& pci_address,
                                   const std::filesystem::path& root = "/");

// Why this rank and `peer`, on its host, cannot be in one communicator, and what to do about it.
// Empty if nothing is known to prevent it.
std::string FindObstacle(const PeerGpu& own, const PeerGpu& peer, PeerPolicy policy);

// The ranks on the first GPU that has more than one, or none. It goes by UUID, since a scheduler
// may show each rank its own GPU as device 0.
std::vector<int> RanksSharingGpu(std::span<const std::string> uuid_of_rank);

}  // namespace rankbench
