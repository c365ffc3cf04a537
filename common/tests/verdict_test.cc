#include "rankbench/common/judge/verdict.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "rankbench/common/result/inventory.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// A healthy H200's run, with its figures.
class RunVerdict : public testing::Test {
 protected:
  RunVerdict() {
    file.context = {
        {"line_rate.host_link_GBps", "63"},      {"line_rate.matrix_16bit_tflops", "1071"},
        {"line_rate.matrix_tf32_tflops", "535"}, {"gpu_indices", "3"},
        {"gpu_pci_addresses", "0000:53:00.0"},   {"gpu_uuids", "GPU-a"}};
    file.families["gemm"].counters = {{.name = "tflops",
                                       .unit = "TFLOP/s",
                                       .limits = {{LineRate::kMatrix16Bit, "bf16", 1, 0.45}}}};
    file.rows = {Sliced("h2d_copy/pinned", "algbw_GBps", 55), Sliced("gemm/bf16", "tflops", 781)};
  }

  // `stalled` of its slices take `factor` times as long.
  static Row Sliced(const char* name, const char* counter, double rate, int stalled = 0,
                    double factor = 1, int slices = 24) {
    Result result{Name::Parse(name)};
    for (int slice = 0; slice < slices; ++slice) {
      const double slowdown = slice < stalled ? factor : 1;
      result.repetitions.push_back(
          {.seconds = 0.005 * slowdown,
           .counters = {{counter, rate / slowdown}, {"ranks", 1}, {kSlowestRank, 0}}});
    }
    return result.Summary(/*in_slices=*/true);
  }

  int Exit() const { return ExitStatusOf(JudgeRun(file, hosts).health); }
  int ExitWith(const Finding& finding) {
    file.findings = {finding};
    return Exit();
  }
  std::string Reason() const { return JudgeRun(file, hosts).hosts.at(0).reasons.at(0).text; }

  Launch file;
  std::vector<std::string> hosts = {"a"};
};

TEST_F(RunVerdict, AFindingFailsTheHostOrLeavesItUndecidedOrIsARemark) {
  EXPECT_EQ(Exit(), 0);
  EXPECT_EQ(ExitWith({"", "adapter_down", "a"}), 1);
  EXPECT_EQ(ExitWith({"", "power_limit", "a"}), 3);
  EXPECT_EQ(ExitWith({"", "of_a_later_release", "a"}), 3);
  EXPECT_EQ(ExitWith({"", "adapter_unused", "a"}), 0);
}

TEST_F(RunVerdict, FindingsOfEarlierReleasesAreJudgedAnew) {
  EXPECT_EQ(ExitWith({"rank 0 on a: its GPU was throttled (power brake)"}), 1);
  EXPECT_EQ(ExitWith({"rank 0 on a: its GPU was throttled (power brake)", "hardware"}), 1);
  EXPECT_EQ(ExitWith({"its GPU needs a reset to remap a bad memory row", "memory_errors"}), 1);
  EXPECT_EQ(ExitWith({"", "no_gpudirect", "a"}), 0);
  EXPECT_EQ(ExitWith({"only 12 of its GPU's 18 NVLinks are active", "inactive_nvlinks"}), 0);
  file.context["gpu_nvswitch"] = "true";
  EXPECT_EQ(Exit(), 1);
}

TEST_F(RunVerdict, ARunOnSeveralHostsFailsWithNobodyToBlame) {
  hosts = {"a", "b", "c", "d"};
  EXPECT_EQ(ExitWith({"", "unequal_hosts"}), 3);
  EXPECT_EQ(ExitWith({"the link is slow", "slow_link", "a", 0}), 1);
  EXPECT_EQ(CountVerdicts(JudgeRun(file, hosts).hosts), "of 4 hosts, 4 suspect");
  EXPECT_EQ(ExitWith({"the link is slow", "slow_link_in_host", "a", 0}), 1);
  EXPECT_EQ(CountVerdicts(JudgeRun(file, hosts).hosts), "of 4 hosts, 1 failed, 3 healthy");
  file.findings.clear();
  file.rows[0].status = Status::kFailed;
  EXPECT_EQ(Exit(), 1);
}

TEST_F(RunVerdict, ALimitInAWrongUnitLeavesTheHostSuspect) {
  file.context["preset"] = "health";
  file.rows[1] = Sliced("gemm/bf16", "tflops", 78);
  file.context["line_rate.matrix_16bit_tflops"] = "1.071";
  EXPECT_EQ(Exit(), 3);
  EXPECT_EQ(Reason(), "gemm reaches 78.0 TFLOP/s, so its limit of 1.07 TFLOP/s is wrong");
  file.context["line_rate.matrix_16bit_tflops"] = "1071000";
  EXPECT_EQ(Exit(), 3);
  EXPECT_TRUE(Reason().starts_with("every row of gemm is too short")) << Reason();
  file.context["line_rate.matrix_16bit_tflops"] = "70";  // A data sheet's figure, at a lower clock.
  EXPECT_EQ(ExitWith({"as the run itself found", "wrong_limit"}), 0);
}

TEST_F(RunVerdict, AFamilyThatWasSkippedLeavesTheHostUnknown) {
  file.families["hbm"].counters = {
      {.name = "algbw_GBps", .limits = {{LineRate::kGpuMemory, "", 1, 0.7}}}};
  file.rows.push_back(Sliced("hbm/read", "algbw_GBps", 4400));
  file.rows.push_back({Name::Parse("hbm/triad"), Status::kSkipped, "out of memory"});
  file.rows.push_back({Name::Parse("send_recv_chain"), Status::kSkipped, "one rank"});
  EXPECT_EQ(Exit(), 0);
  file.rows[1] = {Name::Parse("gemm/bf16"), Status::kSkipped, "out of memory"};
  EXPECT_EQ(CountVerdicts(JudgeRun(file, hosts).hosts), "of 1 host, 1 unknown");
  EXPECT_TRUE(Reason().ends_with("gemm/bf16: out of memory"));
}

TEST_F(RunVerdict, AStallInAQuarterOfTheSlicesFailsButAStraySliceDoesNot) {
  for (const int stalled : {7, 11, 12, 13}) {
    file.rows[1] = Sliced("gemm/bf16", "tflops", 781, stalled, 1.7);
    EXPECT_EQ(Exit(), 1) << stalled;
  }
  EXPECT_TRUE(Reason().starts_with("GPU 3 (0000:53:00.0, GPU-a), gemm/bf16 stalls")) << Reason();
  file.rows[1] = Sliced("gemm/bf16", "tflops", 781, 3, 100);
  EXPECT_EQ(Exit(), 0);
  file.rows[1] = Sliced("gemm/bf16", "tflops", 781, 1, 100, /*slices=*/6);
  EXPECT_EQ(Exit(), 0);
  file.rows[0] = Sliced("h2d_copy/pinned", "algbw_GBps", 55, 11, 55.0 / 34);  // A noisy host.
  EXPECT_EQ(Exit(), 0);
  file.rows[0] = Sliced("h2d_copy/pinned", "algbw_GBps", 55, 11, 2);
  EXPECT_EQ(Exit(), 1);
}

TEST_F(RunVerdict, ABurnInFailsWheneverItsCollapseComes) {
  const auto status_of = [&](int first, int count) {
    std::vector<double> rates(20, 700);
    std::fill_n(rates.begin() + first, count, 350);
    file.timeline.series = {{"gemm/bf16", "TFLOP/s", true, rates}};
    return Exit();
  };
  EXPECT_EQ(status_of(5, 2), 0);
  for (const int first : {0, 6, 12}) EXPECT_EQ(status_of(first, 8), 1) << first;
  EXPECT_EQ(Reason(), "gemm/bf16 collapsed from 700 to 350 TFLOP/s for 40% of the burn-in");
}

TEST_F(RunVerdict, CopiesOnABusyHostPassButNotThoseAtHalfTheirSpeed) {
  file.rows[0] = Sliced("h2d_copy/pinned", "algbw_GBps", 34);
  EXPECT_EQ(Exit(), 0);
  file.rows[0] = Sliced("h2d_copy/pinned", "algbw_GBps", 27.7);
  EXPECT_EQ(Exit(), 3);
}

TEST_F(RunVerdict, EmulatedBf16IsNotJudged) {
  file.rows[1] = Sliced("gemm/bf16", "tflops", 75);
  EXPECT_EQ(Exit(), 1);
  file.context.erase("line_rate.matrix_tf32_tflops");  // As on a V100.
  EXPECT_EQ(Exit(), 0);
}

TEST_F(RunVerdict, AFabricThatIsSlowEverywhereIsSuspect) {
  hosts = {"a", "b"};
  file.context.insert({{"ranks", "16"},
                       {"hosts", "2"},
                       {"rdma_active_ports", "8"},
                       {"line_rate.network_GBps", "400"}});
  file.families["all_reduce"].counters = {
      {.name = "busbw_GBps", .unit = "GB/s", .limits = FabricLimits(0, 0.25)}};
  Row& row = file.rows.emplace_back(Sliced("all_reduce", "busbw_GBps", 300, 11, 2));
  EXPECT_EQ(Exit(), 0);
  row = Sliced("all_reduce", "busbw_GBps", 45);
  EXPECT_EQ(Exit(), 3);
  EXPECT_TRUE(Reason().ends_with("--benchmark_context=line_rate.network_GBps=RATE")) << Reason();
  EXPECT_EQ(ExitWith({"", "other_process", "a", 0}), 3);
  file.findings.clear();
  file.context["ranks"] = "2";  // One GPU a host has one adapter.
  EXPECT_EQ(Exit(), 0);
  const auto rate = file.context.extract("line_rate.network_GBps");  // All ports are down.
  EXPECT_EQ(CountVerdicts(JudgeRun(file, hosts).hosts), "of 2 hosts, 2 unknown");
  file.context[rate.key()] = rate.mapped();
  file.rows = {row};  // That it is not slow vouches for no host.
  EXPECT_EQ(CountVerdicts(JudgeRun(file, hosts).hosts), "of 2 hosts, 2 unknown");
}

TEST_F(RunVerdict, OnlyACopyThatIsSlowAloneFailsAHostWithSeveralRanks) {
  file.context["ranks"] = "8";
  file.rows[0] = Sliced("h2d_copy/pinned", "algbw_GBps", 13);
  EXPECT_EQ(Exit(), 3);
  file.rows[0].counters["alone_GBps"] = 52;
  EXPECT_EQ(Exit(), 0);
  file.rows[0].counters["alone_GBps"] = 13;
  EXPECT_EQ(Exit(), 1);
}

TEST_F(RunVerdict, AGpuThatAnotherProcessSlowsDownFails) {
  EXPECT_EQ(ExitWith({"", "other_process", "a", 0}), 3);
  file.rows[0] = Sliced("h2d_copy/pinned", "algbw_GBps", 28);
  EXPECT_EQ(Exit(), 1);
  file.findings.clear();
  EXPECT_EQ(Exit(), 3);
}

TEST(Inventory, ACountIsThatOfThePoorestRank) {
  EXPECT_EQ(
      LeastCount({{"pcie_width", "16 (ranks 0-6); 8 (rank 7); unset (rank 8)"}}, "pcie_width"), 8);
  EXPECT_EQ(LeastCount({}, "pcie_width"), std::nullopt);
}

}  // namespace
}  // namespace rankbench
