#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace rankbench {

struct Binding {
  std::string cpus;  // As "0-15,32-47".
  std::string numa_nodes;
  std::string chosen_by;  // "rankbench", "user" or "nobody".
  bool far = false;       // None of the CPUs is near the device.
  bool crowded = false;   // Too few are, so it was left unbound.
  int allowed_cpus = 0;   // How many this job may use on the host, whatever the binding.
};

// How many ranks there are, this one included.
struct CpuUsers {
  int on_host = 1;
  int near = 1;  // Those among them whose devices are next to the same CPUs.
};

// Binds this process to `near_cpus`, a list as above, unless it is bound already or would not get a
// fair share of CPUs there. Memory follows, since a page goes to the node of the CPU that first
// touches it. With an empty list it only reports.
Binding BindNear(const std::string& near_cpus, CpuUsers users = {});

// Whether the ranks near a device have enough with `near_cpus` of the job's `allowed_cpus`.
bool IsFairShare(int near_cpus, int allowed_cpus, CpuUsers users);

// How many CPUs' worth of time this process's control group may use, as `docker run --cpus` sets
// it. Empty without a limit. `root` is where /proc and /sys are.
std::optional<double> CpuQuota(const std::filesystem::path& root = "/");

// The CPUs next to a PCI device such as "0000:1b:00.0". Empty where the system does not say.
std::string CpusNear(const std::string& pci_address);

}  // namespace rankbench
