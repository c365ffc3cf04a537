// The hosts are those of public captures of ibstat and /sys/class/infiniband.

#include "rankbench/common/machine/adapters.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "rankbench/common/machine/describe.h"
#include "rankbench/common/tests/support/fake_root.h"

namespace rankbench {
namespace {

// ibstat gives a chip's name and no board's, so that stands in for it.
struct CapturedPort {
  const char* board;
  const char* firmware;
  int gigabits;
  const char* layer;
  bool active = true;
};
constexpr CapturedPort kNdrPort = {"MT_0000000838", "28.41.1000", 400, "InfiniBand"};

class Adapters : public testing::Test {
 protected:
  void Add(int count, const CapturedPort& port, const std::string& stem = "mlx5_") {
    for (; count > 0; --count) {
      const std::string name = stem + std::to_string(added++);
      Set(name, "board_id", port.board);
      Set(name, "fw_ver", port.firmware);
      Set(name, "ports/1/state", port.active ? "4: ACTIVE" : "1: DOWN");
      Set(name, "ports/1/rate", std::to_string(port.gigabits) + " Gb/sec (4X)");
      Set(name, "ports/1/link_layer", port.layer);
    }
  }

  void Set(const std::string& adapter, const std::string& file, const std::string& value) const {
    root.Write(std::filesystem::path("sys/class/infiniband") / adapter / file, value + '\n');
  }

  void Plug(const std::string& adapter, const std::string& place, const char* width) const {
    const std::filesystem::path device = "sys/devices/pci0000:00/" + place;
    root.Write(device / "current_link_speed", "32.0 GT/s PCIe");
    root.Write(device / "current_link_width", width);
    std::filesystem::create_symlink(root.path() / device,
                                    root.path() / "sys/class/infiniband" / adapter / "device");
  }

  // The active ports, their line rate, and the kinds of findings.
  std::string Report() const {
    const Context context = DescribeMachine(root.path());
    std::string report =
        context.at("rdma_active_ports") + " at " + ValueOf(context, "line_rate.network_GBps");
    for (const Finding& found : Problems()) report.append(", ") += found.kind;
    return report;
  }

  std::vector<Finding> Problems() const { return FindAdapterProblems(ListRdmaPorts(root.path())); }

  FakeRoot root;
  int added = 0;
};

TEST_F(Adapters, AnH100HostHasAnotherModelForStorage) {
  Add(8, kNdrPort);
  Add(1, {"MT_0000000884", "32.38.3056", 200, "Ethernet"}, "mlx5_bond_");
  EXPECT_EQ(Report(), "9 at 425");
  Set("mlx5_3", "fw_ver", "28.39.1002");
  EXPECT_EQ(DescribeMachine(root.path()).at("rdma_firmware"), "28.39.1002, 28.41.1000, 32.38.3056");
}

TEST_F(Adapters, AnA100HostUsesOneModelForBothNetworks) {
  Add(1, {"MT4126", "22.35.2302", 200, "Ethernet"});
  Add(8, {"MT4126", "28.37.1014", 200, "InfiniBand"});
  EXPECT_EQ(Report(), "9 at 225");
}

TEST_F(Adapters, PortsWithoutACableAreARemark) {
  Add(8, {"MT4129", "28.39.1002", 400, "InfiniBand"});
  Add(1, {"MT4125", "22.38.1002", 100, "Ethernet"});
  Add(3, {"MT4125", "22.38.1002", 40, "Ethernet", false});
  EXPECT_EQ(Report(), "9 at 412, adapter_unused");
}

TEST_F(Adapters, TwoOfEightFabricPortsAreDown) {
  Add(6, {"MT4129", "28.39.1002", 400, "Ethernet"});
  Add(2, {"MT4129", "28.39.1002", 40, "Ethernet", false});
  Add(4, {"MT4125", "22.39.1002", 100, "Ethernet"});
  EXPECT_EQ(Report(), "10 at 350, adapter_down");
  EXPECT_EQ(Problems().at(0).text,
            "mlx5_6 port 1, mlx5_7 port 1 are down (active RDMA ports of that model: 6 of 8)");
}

TEST_F(Adapters, AHostWhosePortsAreAllDownRecordsZero) {
  Add(8, {"MT4129", "28.39.1002", 40, "InfiniBand", false});
  EXPECT_EQ(Report(), "0 at , adapter_unused");
}

TEST_F(Adapters, IdleVirtualFunctionsNeitherAccuseNorHide) {
  const auto add_virtual = [&](int count, bool active) {
    for (; count > 0; --count) {
      Add(1, {kNdrPort.board, kNdrPort.firmware, 400, kNdrPort.layer, active});
      Set("mlx5_" + std::to_string(added - 1), "device/physfn", "");
    }
  };
  add_virtual(1, true);
  add_virtual(4, false);
  EXPECT_EQ(Report(), "1 at 50.0");  // As a container may see it.
  Add(8, kNdrPort);
  EXPECT_EQ(Report(), "8 at 400");
  add_virtual(12, false);
  Set("mlx5_7", "ports/1/state", "1: DOWN");
  EXPECT_EQ(Report(), "7 at 350, adapter_down");
}

TEST_F(Adapters, BridgesToNvSwitchesAndAzuresEthernetAreNoFabric) {
  Add(8, kNdrPort);
  Add(3, {"MT_0000001121", "", 100, "InfiniBand"});
  Add(1, {"MT_0000001121", "", 10, "InfiniBand", false});
  Add(4, {"NVD0000000079", "", 100, "InfiniBand"});
  Add(1, {"MSF0010110035", "", 100, "Ethernet"}, "mlx5_an");
  EXPECT_EQ(Report(), "8 at 400");
}

TEST_F(Adapters, TheTwoPortsOfACardShareItsLink) {
  Add(3, kNdrPort);
  Plug("mlx5_0", "0000:00:01.0/0000:1a:00.0", "16");
  Plug("mlx5_1", "0000:00:01.0/0000:1a:00.1", "16");
  Plug("mlx5_2", "0000:00:02.0/0000:2a:00.0", "16");
  EXPECT_EQ(Report(), "3 at 113");
}

TEST_F(Adapters, APortOrItsPcieLinkMayBeSlow) {
  Add(4, kNdrPort);
  Set("mlx5_0", "ports/1/rate", "100 Gb/sec (1X NDR)");
  Plug("mlx5_1", "0000:00:01.0/0000:1a:00.0", "8");
  EXPECT_EQ(Report(), "4 at 144, adapter_slow, adapter_slow");
  EXPECT_EQ(Problems().at(1).text,
            "mlx5_1 port 1 carries 252 Gb/s through its PCIe link, where another of its model "
            "carries 400");
}

TEST_F(Adapters, OneIsNearAGpuBehindTheSameSwitch) {
  Add(1, kNdrPort);
  Plug("mlx5_0", "0000:00:01.0/0000:01:00.0/0000:02:00.0/0000:03:00.0", "16");
  const auto is_near = [&](const std::string& place) {
    root.Write("sys/devices/pci0000:00/" + place + "/vendor", "0x10de");
    return AnyIsNear(ListRdmaPorts(root.path()), root.path() / "sys/devices/pci0000:00" / place);
  };
  EXPECT_TRUE(is_near("0000:00:01.0/0000:01:00.0/0000:02:01.0/0000:04:00.0"));
  EXPECT_FALSE(is_near("0000:00:02.0/0000:05:00.0"));
  EXPECT_FALSE(is_near("0000:00:1e.0"));
}

}  // namespace
}  // namespace rankbench
