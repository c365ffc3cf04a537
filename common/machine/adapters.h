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
  bool active = false;
  double gigabits = 0;       // Per second.
  double pcie_gigabits = 0;  // Its part of what the adapter's PCIe link carries; 0 where unknown.

  double UsableGigabits() const;
};

// `root` is where /sys is.
std::vector<RdmaPort> ListRdmaPorts(const std::filesystem::path& root = "/");

// Of all active ports, in GB/s one way.
double NetworkRate(std::span<const RdmaPort> ports);

// Ports that are down, or slower than others of their model. The texts do not name the host.
std::vector<Finding> FindAdapterProblems(std::span<const RdmaPort> ports);

}  // namespace rankbench
