#include <gtest/gtest.h>

#include <sstream>

#include "rankbench/benchmarks/training/ddp/sweep.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/tests/support/render_rows.h"

namespace rankbench {
namespace {

// A letter for each rank's host.
std::vector<int> Sweep(std::string_view hosts) {
  std::vector<std::string> names;
  for (const char host : hosts) names.emplace_back(1, host);
  return SweepRanks(Layout(names));
}

TEST(Sweep, DoublesRanksAndThenHosts) {
  EXPECT_EQ(Sweep("a"), std::vector({1}));
  EXPECT_EQ(Sweep("aaa"), std::vector({1, 2, 3}));
  EXPECT_EQ(Sweep("aaaaaaaabbbbbbbb"), std::vector({1, 2, 4, 8, 16}));
  EXPECT_EQ(Sweep("abcabcabc"), std::vector({1, 2, 3, 6, 9}));
  EXPECT_EQ(Sweep("abcdef"), std::vector({1, 2, 4, 6}));
  EXPECT_EQ(Sweep("aaaabb"), std::vector({1, 2, 4, 6}));
}

Row DdpRow(int ranks, int bucket_mb = 25) {
  return {.name = Name::Parse("ddp_step/resnet50/ddp/eager/batch:32/size:224/bucket_mb:" +
                              std::to_string(bucket_mb) + "/ranks:" + std::to_string(ranks) +
                              "/manual_time"),
          .seconds = 0.02,
          .counters = {{"p50_ms", 20},
                       {"p75_ms", 25},
                       {"p90_ms", 32},
                       {"p95_ms", 40},
                       {"total_examples_per_second", 1600.0 * ranks},
                       {"scaling_efficiency", 0.9},
                       {"exposed_comm_ms", 1.5},
                       {"peak_memory_bytes", 3.0 * (1 << 30)}}};
}

Context OnGpus(const std::string& layout) {
  return {{"backend", "cuda"},        {"layout", layout},
          {"torch_version", "2.11"},  {"cuda_version", "13.0"},
          {"nccl_version", "2.28.9"}, {"gpu_topology", "GPU0 X NV18\nGPU1 NV18 X"}};
}

// Whether a line starts with `words`, however they are spaced.
testing::AssertionResult Shows(const std::string& text, const std::string& words) {
  for (const std::string_view line : Split(text, '\n')) {
    std::istringstream stream{std::string(line)};
    std::string squeezed;
    for (std::string word; stream >> word;) squeezed += word + ' ';
    if (squeezed.starts_with(words + ' ')) return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << text;
}

TEST(DdpTable, GivesSecondsAndExamplesAtEachPercentile) {
  const Row plain = {
      .name = Name::Parse("ddp_step/resnet50/no_ddp/eager/batch:32/size:224/ranks:1/manual_time"),
      .status = Status::kSkipped,
      .note = "out of memory"};
  const std::string text = RenderRows(std::vector{plain, DdpRow(1), DdpRow(16)}, OnGpus("4x8"));
  EXPECT_TRUE(
      Shows(text, "PyTorch 2.11, CUDA 13.0, NCCL 2.28.9, backend cuda (NCCL), buckets of 25 MiB"));
  EXPECT_TRUE(Shows(text, "GPU1 NV18 X"));
  EXPECT_TRUE(Shows(text, "resnet50, eager, batches of 32 x 3 x 224 x 224"));
  EXPECT_TRUE(Shows(text, "no ddp skipped: out of memory"));
  EXPECT_TRUE(Shows(text, "1M/1G 0.02000"));
  EXPECT_TRUE(Shows(text, "2M/8G 0.02000 1600 0.02500 1280 0.03200 1000 0.04000 800"));
  EXPECT_TRUE(Shows(text, "2M/8G 25600 90% 1.50 ms 3.00 GiB"));
}

TEST(DdpTable, GivesATransformersTokensAndItsShareOfAKnownPeak) {
  const std::vector rows = {Row(
      Row{.name = Name::Parse(
              "ddp_step/gpt2/ddp/tuned/batch:8/sequence:1000/bucket_mb:25/ranks:2/manual_time"),
          .counters = {{"p50_ms", 40}, {"total_tokens_per_second", 4e5}, {"model_tflops", 200}}})};
  const Families families = {
      {"ddp_step",
       {.counters = {{.name = "model_tflops", .limits = {{LineRate::kMatrix16Bit}}}},
        .table = TableLayout::kScaling}}};
  Context context = OnGpus("1x2");
  EXPECT_EQ(RenderRows(rows, context, families).find("peak"), std::string::npos);
  context["line_rate.matrix_16bit_tflops"] = "800";
  const std::string text = RenderRows(rows, context, families);
  EXPECT_TRUE(Shows(text, "gpt2, tuned, batches of 8 x 1000 tokens"));
  EXPECT_TRUE(Shows(text, "layout total tokens/s TFLOP/s of bf16 peak"));
  EXPECT_TRUE(Shows(text, "1M/2G 0.04000 200000"));
  EXPECT_TRUE(Shows(text, "1M/2G 400000 200 25%"));
  context["gpu_shared"] = "true";
  EXPECT_EQ(RenderRows(rows, context, families).find("peak"), std::string::npos);
}

TEST(DdpTable, TellsBucketsAndUnequalMachinesApart) {
  const std::string text = RenderRows(std::vector{DdpRow(8, 5), DdpRow(12, 50)}, OnGpus("8+4"));
  EXPECT_TRUE(Shows(text, "1M/8G 5 MiB"));
  EXPECT_TRUE(Shows(text, "2M/8+4G 50 MiB"));
}

TEST(DdpTable, CountsRanksWhereTheyHaveNoGpuOfTheirOwn) {
  const std::vector rows = {DdpRow(2)};
  EXPECT_TRUE(Shows(RenderRows(rows, {{"backend", "host"}, {"layout", "1x2"}}), "1M/2R"));
  Context shared = OnGpus("1x2");
  shared["gpu_shared"] = "true";
  EXPECT_TRUE(Shows(RenderRows(rows, shared), "1M/2R"));
}

TEST(DdpTable, ShowsTheRowsOfAnOddFile) {
  for (const char* layout : {"", "x", "1x1", "99999999999x0", "a+b"}) {
    EXPECT_TRUE(Shows(RenderRows(std::vector{DdpRow(2)}, OnGpus(layout)), "2G 0.02000"));
  }
  EXPECT_TRUE(
      Shows(RenderRows(std::vector{Row{.name = Name::Parse("ddp_step/own"), .seconds = 2}}, {}),
            "own 2.00 s"));
}

}  // namespace
}  // namespace rankbench
