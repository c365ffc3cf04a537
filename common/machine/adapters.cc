#include "rankbench/common/machine/adapters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/system_files.h"
#include "rankbench/common/result/line_rates.h"

namespace rankbench {
namespace {

// Of a file such as "400 Gb/sec (4X NDR)" or "32.0 GT/s PCIe", and 0 where it has none.
double LeadingNumber(const std::filesystem::path& file) {
  return ParseNumber<double>(Split(ReadSystemFile(file), ' ').front()).value_or(0);
}

double PcieGigabitsOf(const std::filesystem::path& device) {
  constexpr auto kGigatransfers = std::to_array<double>({0, 2.5, 5, 8, 16, 32, 64});
  const auto generation =
      std::ranges::find(kGigatransfers, LeadingNumber(device / "current_link_speed")) -
      kGigatransfers.begin();
  const auto width = ParseNumber<unsigned>(ReadSystemFile(device / "current_link_width"));
  return 8 * PcieRate(generation, width.value_or(0));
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

std::vector<RdmaPort> ListRdmaPorts(const std::filesystem::path& root) {
  std::vector<RdmaPort> all;
  for (const auto& adapter : ListSystemFolder(root / "sys/class/infiniband")) {
    const std::vector<std::filesystem::path> ports = ListSystemFolder(adapter / "ports");
    const auto is_active = [](const std::filesystem::path& port) {
      return ReadSystemFile(port / "state").ends_with(" ACTIVE");
    };
    const double sharers =
        std::max(1.0, static_cast<double>(std::ranges::count_if(ports, is_active)));
    for (const std::filesystem::path& port : ports) {
      all.push_back(
          {.name = fmt::format("{} port {}", adapter.filename().string(), port.filename().string()),
           .model =
               ReadSystemFile(adapter / "board_id") + ' ' + ReadSystemFile(port / "link_layer"),
           .active = is_active(port),
           .gigabits = LeadingNumber(port / "rate"),
           .pcie_gigabits = PcieGigabitsOf(adapter / "device") / sharers});
    }
  }
  return all;
}

double NetworkRate(std::span<const RdmaPort> ports) {
  double gigabits = 0;
  for (const RdmaPort& port : ports) gigabits += port.active ? port.UsableGigabits() : 0;
  return gigabits / 8;
}

std::vector<Finding> FindAdapterProblems(std::span<const RdmaPort> ports) {
  std::map<std::string, std::vector<const RdmaPort*>> by_model;
  for (const RdmaPort& port : ports) by_model[port.model].push_back(&port);
  std::vector<Finding> problems;
  for (const auto& [model, like] : by_model) AddProblemsOfModel(like, problems);
  return problems;
}

}  // namespace rankbench
