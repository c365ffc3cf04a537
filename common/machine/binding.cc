#include "rankbench/common/machine/binding.h"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/system_files.h"

namespace rankbench {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

void Check(int status, const char* action) {
  if (status != 0) throw std::system_error(errno, std::generic_category(), action);
}

Topology LoadTopology() {
  hwloc_topology_t handle = nullptr;
  Check(hwloc_topology_init(&handle), "cannot start hwloc");
  Topology topology(handle, hwloc_topology_destroy);
  Check(hwloc_topology_load(handle), "cannot read the CPU topology");
  return topology;
}

Bitmap NewBitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

std::string Format(const Bitmap& bitmap) {
  std::vector<int> members;
  for (int i = hwloc_bitmap_first(bitmap.get()); i != -1; i = hwloc_bitmap_next(bitmap.get(), i)) {
    members.push_back(i);
  }
  return FormatRanges(members);
}

}  // namespace

// Half of an even share is fair, since a single rank on one of two sockets gets that. But a rank
// keeps up to four CPUs for its own threads and NCCL's, and needs no more than eight, which feed a
// GPU with data.
bool IsFairShare(int near_cpus, int allowed_cpus, CpuUsers users) {
  const double even = static_cast<double>(allowed_cpus) / users.on_host;
  const double enough = std::min(even, std::clamp(even / 2, 4.0, 8.0));
  return static_cast<double>(near_cpus) / users.near >= enough;
}

Binding BindNear(const std::string& near_cpus, CpuUsers users) {
  const Topology topology = LoadTopology();
  const hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(topology.get());
  const Bitmap cpus = NewBitmap();
  Check(hwloc_get_cpubind(topology.get(), cpus.get(), HWLOC_CPUBIND_THREAD),
        "cannot read the CPU binding");
  hwloc_bitmap_and(cpus.get(), cpus.get(), allowed);
  const Bitmap near = NewBitmap();
  const bool known =
      !near_cpus.empty() && hwloc_bitmap_list_sscanf(near.get(), near_cpus.c_str()) == 0;

  Binding binding{.chosen_by = "nobody",
                  .far = known && hwloc_bitmap_intersects(cpus.get(), near.get()) == 0,
                  .allowed_cpus = hwloc_bitmap_weight(allowed)};
  hwloc_bitmap_and(near.get(), near.get(), cpus.get());
  if (hwloc_bitmap_isequal(cpus.get(), allowed) == 0) {
    binding.chosen_by = "user";
  } else if (known && !binding.far) {
    binding.crowded = !IsFairShare(hwloc_bitmap_weight(near.get()), binding.allowed_cpus, users);
    if (!binding.crowded) binding.chosen_by = "rankbench";
  }
  if (binding.chosen_by == "rankbench") {
    hwloc_bitmap_and(cpus.get(), cpus.get(), near.get());
    Check(hwloc_set_cpubind(topology.get(), cpus.get(), HWLOC_CPUBIND_PROCESS),
          "cannot bind to the CPUs near the GPU");
  }

  const Bitmap nodes = NewBitmap();
  hwloc_cpuset_to_nodeset(topology.get(), cpus.get(), nodes.get());
  binding.cpus = Format(cpus);
  binding.numa_nodes = Format(nodes);
  return binding;
}

std::optional<double> CpuQuota(const std::filesystem::path& root) {
  std::optional<double> lowest;
  for (const std::filesystem::path& folder : ControlGroupFolders(root, "cpu")) {
    // Both are the quota and its period. No limit is "max" in version 2, and -1 in version 1.
    for (const std::string& text :
         {ReadSystemFile(folder / "cpu.max"), ReadSystemFile(folder / "cpu.cfs_quota_us") + ' ' +
                                                  ReadSystemFile(folder / "cpu.cfs_period_us")}) {
      const std::vector<std::string_view> fields = Split(text, ' ');
      const double quota = ParseNumber<double>(fields.front()).value_or(0) /
                           ParseNumber<double>(fields.back()).value_or(1);
      if (quota > 0) lowest = std::min(quota, lowest.value_or(quota));
    }
  }
  return lowest;
}

std::string CpusNear(const std::string& pci_address) {
  return ReadSystemFile("/sys/bus/pci/devices/" + pci_address + "/local_cpulist");
}

}  // namespace rankbench
