#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "rankbench/common/backend/backend.h"
#include "rankbench/common/mpi/world.h"

namespace rankbench {

enum class BackendKind { kAuto, kCuda, kHost };

// What NCCL takes ranks that share a GPU for: ranks of different hosts, or of one node.
enum class SharedAs { kHosts, kNode };
inline constexpr auto kSharedAsNames = std::to_array<std::string_view>({"hosts", "node"});

struct BackendRequest {
  BackendKind kind = BackendKind::kAuto;
  bool share_gpu = false;
  SharedAs shared_as = SharedAs::kHosts;

  // In a pair, the process of each rank of the other side, which has the same host and GPU.
  std::vector<int> partner_pids;

  int launches() const { return partner_pids.empty() ? 1 : 2; }
};

// Opens the same kind of backend on every rank, each of which must call it. kAuto is the host
// backend only where no rank's machine has an NVIDIA GPU. Throws InputError on all ranks alike.
std::unique_ptr<Backend> OpenBackend(const BackendRequest& request, const World& world);

}  // namespace rankbench
