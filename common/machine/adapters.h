// The host's RDMA adapters, as /sys/class/infiniband lists them. NCCL need not use them all.

#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "rankbench/common/result/result.h"

namespace rankbench {

struct RdmaPort {
  std::string name;   // "mlx5_0 port 1".
  std::string model;  // Ports of one board model and link layer are taken to have one purpose.
  std::string firmware;
  std::filesystem::path device;  // In /sys. Empty where it has none.
  bool active = false;
  double gigabits = 0;       // Per second.
  double pcie_gigabits = 0;  // What its card's PCIe link carries; 0 where unknown.

  double UsableGigabits() const;
};

// Without the ports that are no part of a fabric. `root` is where /sys is.
std::vector<RdmaPort> ListRdmaPorts(const std::filesystem::path& root = "/");

// How many are active, their line rate, and their firmware.
Context DescribeRdmaPorts(std::span<const RdmaPort> ports);

// Whether an active one is behind the same PCIe switch as `device`.
bool AnyIsNear(std::span<const RdmaPort> ports, const std::filesystem::path& device);

// Ports that are down, or slower than others of their model. The texts do not name the host.
std::vector<Finding> FindAdapterProblems(std::span<const RdmaPort> ports);

}  // namespace rankbench
