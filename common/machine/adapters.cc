#include "rankbench/common/machine/adapters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/pci.h"
#include "rankbench/common/machine/system_files.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

// The bridges through which a B200 or B300 host manages its NVSwitches show as adapters.
constexpr auto kNvSwitchBoards =
    std::to_array<std::string_view>({"MT_0000001121", "NVD0000000079"});

// Azure's mlx5_an0 serves the virtual machine's ordinary Ethernet.
bool IsFabricAdapter(const std::filesystem::path& adapter) {
  return std::ranges::count(kNvSwitchBoards, ReadSystemFile(adapter / "board_id")) == 0 &&
         !adapter.filename().string().starts_with("mlx5_an");
}

std::vector<RdmaPort> PortsOf(const std::filesystem::path& adapter) {
  std::error_code absent;
  std::vector<RdmaPort> ports;
  for (const std::filesystem::path& port : ListSystemFolder(adapter / "ports")) {
    const std::string rate = ReadSystemFile(port / "rate");  // "400 Gb/sec (4X NDR)"
    ports.push_back(
        {.name = fmt::format("{} port {}", adapter.filename().string(), port.filename().string()),
         .model = ReadSystemFile(adapter / "board_id") + ' ' + ReadSystemFile(port / "link_layer"),
         .firmware = ReadSystemFile(adapter / "fw_ver"),
         .device = std::filesystem::canonical(adapter / "device", absent),
         .active = ReadSystemFile(port / "state").ends_with(" ACTIVE"),
         .gigabits = ParseNumber<double>(Split(rate, ' ').front()).value_or(0),
         .pcie_gigabits = 8 * CurrentLinkRate(adapter / "device")});
  }
  return ports;
}

// In GB/s. The ports of a card share its PCIe link, also where each is a device of its own, as
// 0000:1a:00.0 and 0000:1a:00.1.
double NetworkRate(std::span<const RdmaPort> ports) {
  std::map<std::filesystem::path, RdmaPort> cards;
  for (const RdmaPort& port : ports) {
    if (!port.active) continue;
    RdmaPort& card = cards[port.device.parent_path() / port.device.stem()];
    card.gigabits += port.gigabits;
    card.pcie_gigabits = port.pcie_gigabits;
  }
  double gigabits = 0;
  for (const auto& [place, card] : cards) gigabits += card.UsableGigabits();
  return gigabits / 8;
}

void AddProblemsOfModel(std::span<const RdmaPort* const> ports, std::vector<Finding>& problems) {
  std::vector<std::string> down;
  double best = 0;
  for (const RdmaPort* port : ports) {
    if (port->active) {
      best = std::max(best, port->UsableGigabits());
    } else {
      down.push_back(port->name);
    }
  }
  // Many healthy hosts have cards that are not cabled, or only on one of two ports.
  if (!down.empty()) {
    const bool is_odd = 2 * down.size() < ports.size();
    problems.push_back(
        {fmt::format("{} {} down{} (active RDMA ports of that model: {} of {})", Join(down, ", "),
                     down.size() == 1 ? "is" : "are", is_odd ? "" : ", perhaps on purpose",
                     ports.size() - down.size(), ports.size()),
         is_odd ? "adapter_down" : "adapter_unused"});
  }
  for (const RdmaPort* port : ports) {
    if (!port->active || port->UsableGigabits() == best) continue;
    problems.push_back(
        {fmt::format("{} carries {:.0f} Gb/s{}, where another of its model carries {:.0f}",
                     port->name, port->UsableGigabits(),
                     port->UsableGigabits() < port->gigabits ? " through its PCIe link" : "", best),
         "adapter_slow"});
  }
}

}  // namespace

double RdmaPort::UsableGigabits() const {
  return pcie_gigabits > 0 ? std::min(gigabits, pcie_gigabits) : gigabits;
}

// A virtual function of SR-IOV is down until someone uses it, and has only its parent's wire. It
// counts in a container that is given nothing else.
std::vector<RdmaPort> ListRdmaPorts(const std::filesystem::path& root) {
  std::vector<RdmaPort> physical;
  std::vector<RdmaPort> virtual_in_use;
  for (const auto& adapter : ListSystemFolder(root / "sys/class/infiniband")) {
    if (!IsFabricAdapter(adapter)) continue;
    std::error_code absent;
    const bool is_virtual = std::filesystem::exists(adapter / "device/physfn", absent);
    for (RdmaPort& port : PortsOf(adapter)) {
      if (!is_virtual) {
        physical.push_back(std::move(port));
      } else if (port.active) {
        virtual_in_use.push_back(std::move(port));
      }
    }
  }
  return physical.empty() ? virtual_in_use : physical;
}

Context DescribeRdmaPorts(std::span<const RdmaPort> ports) {
  Context context = {
      {kRdmaPortsKey, std::to_string(std::ranges::count(ports, true, &RdmaPort::active))}};
  RecordLineRate(LineRate::kNetwork, NetworkRate(ports), context);
  std::set<std::string> versions;
  for (const RdmaPort& port : ports) {
    if (!port.firmware.empty()) versions.insert(port.firmware);
  }
  if (!versions.empty()) {
    context[kFirmwareKey] = Join(std::vector(versions.begin(), versions.end()), ", ");
  }
  return context;
}

bool AnyIsNear(std::span<const RdmaPort> ports, const std::filesystem::path& device) {
  const std::vector<std::filesystem::path> bridges = BridgesAbove(device);
  return !bridges.empty() && std::ranges::any_of(ports, [&](const RdmaPort& port) {
    return port.active && std::ranges::count(BridgesAbove(port.device), bridges.back()) > 0;
  });
}

std::vector<Finding> FindAdapterProblems(std::span<const RdmaPort> ports) {
  std::map<std::string, std::vector<const RdmaPort*>> by_model;
  for (const RdmaPort& port : ports) by_model[port.model].push_back(&port);
  std::vector<Finding> problems;
  for (const auto& [model, like] : by_model) AddProblemsOfModel(like, problems);
  return problems;
}

}  // namespace rankbench
