#include "rankbench/common/machine/pci.h"

#include <algorithm>
#include <array>

#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/system_files.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

// `speed` is like "32.0 GT/s PCIe".
double RateOfLink(const std::string& speed, const std::string& width) {
  constexpr auto kGigatransfers = std::to_array<double>({0, 2.5, 5, 8, 16, 32, 64});
  const double gigatransfers = ParseNumber<double>(Split(speed, ' ').front()).value_or(0);
  const auto generation = std::ranges::find(kGigatransfers, gigatransfers) - kGigatransfers.begin();
  return PcieRate(generation, ParseNumber<unsigned>(width).value_or(0));
}

}  // namespace

std::filesystem::path PciDeviceAt(const std::string& address, const std::filesystem::path& root) {
  return root / "sys/bus/pci/devices" / address;
}

// A device's folder lies within those of its bridges, as in pci0000:00/0000:00:01.0/0000:01:00.0.
std::vector<std::filesystem::path> BridgesAbove(const std::filesystem::path& device) {
  std::error_code absent;
  std::vector<std::filesystem::path> bridges;
  for (auto above = std::filesystem::canonical(device, absent).parent_path();
       std::ranges::count(above.filename().string(), ':') == 2; above = above.parent_path()) {
    bridges.push_back(above);
  }
  return bridges;
}

double CurrentLinkRate(const std::filesystem::path& device) {
  return RateOfLink(ReadSystemFile(device / "current_link_speed"),
                    ReadSystemFile(device / "current_link_width"));
}

double BestLinkRate(const std::filesystem::path& device) {
  return RateOfLink(ReadSystemFile(device / "max_link_speed"),
                    ReadSystemFile(device / "max_link_width"));
}

// An NVSwitch is a device of NVIDIA in the class "other bridge".
bool HasNvSwitch(const std::filesystem::path& root) {
  return std::ranges::any_of(ListSystemFolder(PciDeviceAt("", root)), [](const auto& device) {
    return ReadSystemFile(device / "vendor") == "0x10de" &&
           ReadSystemFile(device / "class").starts_with("0x0680");
  });
}

}  // namespace rankbench
