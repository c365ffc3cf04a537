#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "rankbench/common/report/header.h"
#include "rankbench/common/report/summary.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/common/tests/support/render_rows.h"

namespace rankbench {
namespace {

TEST(Tables, AreAlignedAndSayWhatWasMeasured) {
  const std::vector<Row> rows = {
      {.name = Name::Parse("h2d_copy/pinned/bytes:4096/ranks:2/manual_time"),
       .seconds = 5.4e-6,
       .variation = 0.012,
       .counters = {{"algbw_GBps", 0.7585}, {"rank0_GBps", 1}, {"slowest_rank", 1}}},
      {.name = Name::Parse("h2d_copy/pinned/bytes:1073741824/ranks:2/manual_time"),
       .status = Status::kSkipped,
       .note = "no\x1b memory"}};
  EXPECT_EQ(RenderRows(rows, {{"backend", "host"}}),
            "\nh2d_copy (host memory, no GPU)\n"
            "  variant   size  ranks     time   +/-  algbw GB/s  slowest rank\n"
            "  pinned   4 KiB      2  5.40 us  1.2%       0.758             1\n"
            "  pinned   1 GiB      2  skipped: no\\x1b memory\n");
}

TEST(Tables, GiveEachGroupALine) {
  const std::vector<Row> rows = {
      {.name = Name::Parse("all_reduce/per_host"),
       .seconds = 0.004,
       .counters = {{"group0_ms", 1}, {"group0_busbw_GBps", 40}, {"group1_ms", 4}}}};
  EXPECT_EQ(RenderRows(rows, {}),
            "\nall_reduce\n"
            "  variant       time\n"
            "  per_host   4.00 ms\n"
            "    group 0  40.0 busbw GB/s, 1.00 ms\n"
            "    group 1  4.00 ms\n");
}

TEST(Tables, LeadWithTheHeadlineThatTheFamilyDescribes) {
  const std::vector rows = {Row{.name = Name::Parse("product/hidden:8"),
                                .seconds = 1,
                                .counters = {{"hbm_GBps", 5}, {"tflops", 700}}}};
  const Families families = {{"product", {{{"tflops", "TFLOP/s", Better::kHigher, true, "rate"}}}}};
  EXPECT_EQ(RenderRows(rows, {}, families),
            "\nproduct\n"
            "  variant     time  rate TFLOP/s  hbm GB/s\n"
            "  hidden:8  1.00 s           700      5.00\n");
}

TEST(Tables, TakeAPairsDirectionFromItsDescription) {
  const std::vector rows = {
      Row{.name = Name::Parse("link/one_way"), .seconds = 1, .counters = {{"pair0_1_GBps", 5}}}};
  EXPECT_THAT(RenderRows(rows, {}), testing::HasSubstr("ranks 0 and 1"));
  const Families families = {{"link", {.counters = {{.name = "GBps", .directed = true}}}}};
  EXPECT_THAT(RenderRows(rows, {}, families), testing::HasSubstr("ranks 0 to 1"));
}

TEST(Tables, KnowAFamilyOnlyByItsDescription) {
  const auto row = [](const std::string& mode, double rate) {
    return Row{
        .name = Name::Parse("reading/" + mode + "/nvme/ranks:1"),
        .seconds = 1 / rate,
        .counters = {{"files", rate}, {"gain_low", 0.2}, {"gain_high", 0.3}, {"gain_pairs", 9}}};
  };
  const FamilyInfo reading = {
      .table = TableLayout::kModes,
      .layout = {.variants = {{"path", 1}, {"disk", 2}},
                 .mode = "path",
                 .baseline = "cached",
                 .columns = {{"files/s", "files"}, {"gain", "files", TableInfo::Form::kGain}},
                 .source = "disk",
                 .facts = {{"{disk}_model", "", "a {}"}},
                 .question = {"direct", "bypassing"}}};
  EXPECT_EQ(RenderRows({row("cached", 400), row("direct", 500)}, {{"nvme_model", "P5"}},
                       {{"reading", reading}}),
            "\nreading\n"
            "nvme: a P5\n"
            "\nnvme, ranks 1\n"
            "  path    files/s    gain\n"
            "  cached      400\n"
            "  direct      500  +25.0%\n"
            "Bypassing gains 25.0% (95% interval +20.0% to +30.0%, from 9 pairs).\n");
}

TEST(Summary, OfManyFamiliesFitsAScreenAndTellsTwoTimesOfOneApart) {
  std::vector rows = {Row{.name = Name::Parse("overlap/copy/product:8"), .seconds = 1},
                      Row{.name = Name::Parse("overlap/reduce/product:8"), .seconds = 2}};
  Families families = {{"overlap", {}}};
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    rows.emplace_back(Row{.name = Name::Parse(std::string{letter}), .seconds = 3});
    families[{letter}] = {};
  }
  const std::string text = WriteText(SummarySection(rows, {}, families));
  EXPECT_EQ(std::ranges::count(text, '\n'), 3 + 14);
  EXPECT_THAT(text, testing::ContainsRegex("overlap/copy +1.00 s +m +3.00 s\n +overlap/reduce "));
}

TEST(Header, NeverShowsASharedGpuAsAFabric) {
  EXPECT_EQ(
      WriteText(HeaderOf({{"backend", "cuda"}, {"gpu_name", "H100"}, {"gpu_shared", "true"}})),
      "backend    cuda: H100, shared by ranks: not a fabric\n");
}

TEST(PartCounter, ReadsWhatItWrites) {
  for (const char* name : {"rank12_compute_ms", "pair0_31_GBps", "group3_ms"}) {
    EXPECT_EQ(PartCounter::Parse(name).value().Format(), name);
  }
  for (const char* name : {"ranks", "rank_mean_ms", "p50_ms", "pair1_GBps", "rank3"}) {
    EXPECT_FALSE(PartCounter::Parse(name)) << name;
  }
}

}  // namespace
}  // namespace rankbench
