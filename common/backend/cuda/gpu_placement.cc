#include "rankbench/common/backend/cuda/gpu_placement.h"

#include <fmt/format.h>

#include <cstdlib>

#include "rankbench/common/backend/cuda/nccl_library.h"
#include "rankbench/common/backend/cuda/peer_obstacles.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/describe.h"

namespace rankbench {
namespace {

// NCCL refuses two ranks on one GPU unless it takes them for ranks of different hosts, or from 2.30
// on is told to allow them.
void LetNcclShare(SharedAs shared_as, const World& world) {
  if (shared_as == SharedAs::kHosts) {
    setenv("NCCL_HOSTID", fmt::format("rankbench-{}", world.rank()).c_str(), 1);
  } else if (const std::string lack = NcclLacks("--share_gpu_as=node", 30); !lack.empty()) {
    throw InputError(lack);
  } else {
    setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 1);
  }
  if (world.layout().hosts() == 1 && NcclSetting("NCCL_SOCKET_IFNAME").empty()) {
    setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  }
}

PeerPolicy PolicyOfNccl() {
  const std::string level = NcclSetting("NCCL_P2P_LEVEL");
  return {.peer_to_peer = NcclSetting("NCCL_P2P_DISABLE") != "1" && level != "LOC" && level != "0",
          .takes_slices = NcclVersion() >= NCCL_VERSION(2, 30, 0)};
}

}  // namespace

GpuPlacement::GpuPlacement(const Gpu& gpu, const BackendRequest& request, const World& world)
    : rank_(world.rank()), shared_as_(request.shared_as) {
  const std::vector<std::string> uuids = world.group().AllGather(gpu.uuid);
  const std::vector<int> sharing = RanksSharingGpu(uuids);
  if (!sharing.empty() && !request.share_gpu) {
    throw InputError(fmt::format(
        "{} would share {}. Start one rank per GPU, or pass --share_gpu to test correctness",
        FormatRanks(sharing), uuids[sharing.front()]));
  }
  // MIG slices differ in their UUIDs, and have one address.
  const std::vector<std::string> addresses =
      world.group().AllGather(fmt::format("{} {}", world.layout().HostOf(rank_), gpu.pci_address));
  shared_ = request.share_gpu && !(sharing.empty() && RanksSharingGpu(addresses).empty());
  if (shared_) world.Together([&] { LetNcclShare(shared_as_, world); });
  FindObstacles(gpu, world);
}

void GpuPlacement::FindObstacles(const Gpu& gpu, const World& world) {
  const Group host = *world.group().Split(world.layout().HostOf(rank_));
  const std::vector<int>& ranks = world.layout().RanksOn(world.layout().HostOf(rank_));
  const std::vector<std::string> host_ids = host.AllGather(NcclSetting("NCCL_HOSTID"));
  const std::vector<std::string> uuids = host.AllGather(gpu.uuid);
  const std::vector<std::string> addresses = host.AllGather(gpu.pci_address);
  const std::vector<std::string> files = host.AllGather(DeviceFileOf(gpu.pci_address).string());
  const auto gpu_of = [&](int i) { return PeerGpu{ranks[i], uuids[i], addresses[i], files[i]}; };
  for (int i = 0; i < host.size(); ++i) {
    if (host_ids[i] != host_ids[host.rank()]) continue;
    std::string obstacle = FindObstacle(gpu_of(host.rank()), gpu_of(i), PolicyOfNccl());
    if (!obstacle.empty()) obstacles_[ranks[i]] = std::move(obstacle);
  }
  any_obstacle_ = world.group().Max(obstacles_.empty() ? 0 : 1) > 0;
}

Context GpuPlacement::Describe() const {
  if (!shared_) return {{"gpu_shared", "false"}};
  return {{"gpu_shared", "true"},
          {"gpu_shared_as", std::string(kSharedAsNames.at(static_cast<std::size_t>(shared_as_)))}};
}

void GpuPlacement::CheckReach(const Group& group) const {
  if (!any_obstacle_) return;
  std::string own;
  for (const double member : group.AllGather(rank_)) {
    const auto found = obstacles_.find(static_cast<int>(member));
    if (own.empty() && found != obstacles_.end()) own = found->second;
  }
  for (const std::string& obstacle : group.AllGather(own)) {
    if (!obstacle.empty()) throw InputError(obstacle);
  }
}

}  // namespace rankbench
