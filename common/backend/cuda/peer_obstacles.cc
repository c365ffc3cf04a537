#include "rankbench/common/backend/cuda/peer_obstacles.h"

#include <fmt/format.h>

#include <fstream>
#include <map>

#include "rankbench/common/machine/system_files.h"

namespace rankbench {
namespace {

// A control group refuses to open the file, and a container lacks it. CUDA_VISIBLE_DEVICES, with
// which NCCL works, does neither.
bool CanOpen(const std::filesystem::path& device_file) {
  return std::ifstream(device_file).is_open();
}

}  // namespace

std::filesystem::path DeviceFileOf(const std::string& pci_address,
                                   const std::filesystem::path& root) {
  const std::string minor = ReadSystemField(
      root / "proc/driver/nvidia/gpus" / pci_address / "information", "Device Minor");
  const std::filesystem::path file = root / ("dev/nvidia" + minor);
  return CanOpen(file) ? file : "";
}

std::string FindObstacle(const PeerGpu& own, const PeerGpu& peer, PeerPolicy policy) {
  if (own.uuid == peer.uuid) return "";
  if (own.pci_address == peer.pci_address) {
    if (policy.takes_slices && !policy.peer_to_peer) return "";
    return fmt::format(
        "ranks {} and {} have MIG slices of the GPU at {}, which NCCL cannot connect. Give each "
        "rank "
        "a whole GPU, or pass --share_gpu to test correctness",
        own.rank, peer.rank, own.pci_address);
  }
  if (!policy.peer_to_peer || peer.device_file.empty() || CanOpen(peer.device_file)) return "";
  return fmt::format(
      "rank {} cannot open {}, the GPU of rank {}, so NCCL's peer-to-peer transport would fail. "
      "Let "
      "every rank see all of its host's GPUs: with Slurm, use --gpus-per-node or add "
      "--gpu-bind=none to --gpus-per-task. Or set NCCL_P2P_DISABLE=1 to go through host memory",
      own.rank, peer.device_file.string(), peer.rank);
}

std::vector<int> RanksSharingGpu(std::span<const std::string> uuid_of_rank) {
  std::map<std::string, std::vector<int>> users;
  for (int rank = 0; const std::string& uuid : uuid_of_rank) users[uuid].push_back(rank++);
  for (const std::string& uuid : uuid_of_rank) {
    if (users[uuid].size() > 1) return users[uuid];
  }
  return {};
}

}  // namespace rankbench
