// PCI devices as /sys shows them. A `device` is its folder, or a link to it.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rankbench {

// For an address such as "0000:53:00.0". `root` is where /sys is.
std::filesystem::path PciDeviceAt(const std::string& address, const std::filesystem::path& root);

// From the nearest bridge up to the root port. A virtual machine may show none.
std::vector<std::filesystem::path> BridgesAbove(const std::filesystem::path& device);

// Of its link as it is now, and at its best, in GB/s one way. 0 where unknown.
double CurrentLinkRate(const std::filesystem::path& device);
double BestLinkRate(const std::filesystem::path& device);

bool HasNvSwitch(const std::filesystem::path& root);

}  // namespace rankbench
