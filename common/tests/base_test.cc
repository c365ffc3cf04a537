#include <gtest/gtest.h>

#include <random>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/layout.h"
#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/base/variables.h"
#include "rankbench/common/result/name.h"

namespace rankbench {
namespace {

using Sizes = std::vector<std::size_t>;

TEST(Sizes, UnitsAreBinaryUnlessTheyEndInAPlainB) {
  EXPECT_EQ(ParseSizes("8,1KiB,64MB"), (Sizes{8, 1024, 64'000'000}));
  EXPECT_EQ(ParseSizes("2k, 1M, 1.5 GiB, 3kB, 8B, 8"), (Sizes{8, 2048, 3000, kMiB, 1536 * kMiB}));
}

TEST(Sizes, SweepsIncludeBothEnds) {
  EXPECT_EQ(ParseSizes("4MiB:4GiB:x2").size(), 11);
  EXPECT_EQ(ParseSizes("4MiB:4GiB:x2").back(), 4 * kGiB);
  EXPECT_EQ(ParseSizes("1M:2M:+64K").size(), 17);
  EXPECT_EQ(ParseSizes("8:100:x4"), (Sizes{8, 32}));
  EXPECT_EQ(ParseSizes("8:16:x18446744073709551615"), (Sizes{8}));
}

TEST(Sizes, RefusesWhatIsNotOne) {
  for (const char* text : {"", "0", "-8", "8,", "1.5", "nan", "inf", "1e3", "4X", "9999G", "2:1:x2",
                           "1:8:x1", "1:8:2", "1:8:+0", "1:8:x2:3", "1:1G:+1"}) {
    EXPECT_THROW(ParseSizes(text), InputError) << text;
  }
}

TEST(Sizes, WhatIsPrintedReadsBack) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 1000; ++i) {
    const std::size_t bytes = (1 + random() % 1000) << (random() % 30);
    EXPECT_EQ(ParseBytes(FormatBytes(bytes)), bytes);
  }
  EXPECT_EQ(FormatBytes(393216), "384 KiB");
  EXPECT_EQ(FormatBytes(64'000'000), "64 MB");
}

TEST(Units, TimesHaveThreeDigits) {
  EXPECT_EQ(FormatSeconds(5.4e-6), "5.40 us");
  EXPECT_EQ(FormatSeconds(712e-6), "712 us");
  EXPECT_EQ(FormatSeconds(999.9e-6), "1.00 ms");
  EXPECT_EQ(FormatNumber(25557032), "25557032");
  EXPECT_DOUBLE_EQ(GigabytesPerSecond(kGiB, 0.5), 2.147483648);
}

TEST(Statistics, AgreeWithNumPy) {
  const std::vector<double> values = {7, 1, 4, 10, 2};
  EXPECT_DOUBLE_EQ(Median(values), 4);
  EXPECT_DOUBLE_EQ(Percentile(values, 90), 8.8);
  EXPECT_DOUBLE_EQ(Percentile(values, 95), 9.4);
  EXPECT_DOUBLE_EQ(Percentile(values, 100), 10);
  EXPECT_DOUBLE_EQ(StandardDeviation(values), 3.7013511046643495);
  EXPECT_EQ(MostFrequent(std::vector{0.0, 2.0, 1.0, 1.0, 2.0}), 2);
  EXPECT_THROW(Median({}), std::invalid_argument);
}

TEST(Text, ControlCharactersAreSpelledOut) {
  EXPECT_EQ(Printable("a\x1b[2J\n\xc2\x9b\xc2\xb5"), "a\\x1b[2J\\x0a\\u009b\xc2\xb5");
}

TEST(Text, RanksFoldIntoRanges) {
  EXPECT_EQ(FormatRanks(std::vector{0, 1, 2, 5, 7, 8}), "ranks 0-2,5,7-8");
  EXPECT_EQ(FormatRanks(std::vector{3}), "rank 3");
}

TEST(Name, HasVariantsAndParameters) {
  const Name name = Name::Parse("all_reduce/float32/sum/bytes:8/ranks:2/manual_time");
  EXPECT_EQ(name.family(), "all_reduce");
  EXPECT_EQ(name.variants(), (std::vector<std::string>{"float32", "sum"}));
  EXPECT_EQ(name.Number("bytes"), 8);
  EXPECT_EQ(name.Number("batch"), std::nullopt);
  EXPECT_EQ(Name::Parse("a/8").Add("rows", "2").Add("b").text(), "a/8/rows:2/b");
}

TEST(Layout, TakesWholeHostsFirstHoweverRanksWereDealt) {
  const Layout layout(std::vector<std::string>{"b", "a", "b", "a", "b"});
  EXPECT_EQ(layout.Shape(), "3+2");
  EXPECT_EQ(layout.LocalRank(3), 1);
  EXPECT_EQ(layout.FirstRanks(2), (std::vector{0, 2}));
  EXPECT_EQ(layout.FirstRanks(4), (std::vector{0, 1, 2, 4}));
  EXPECT_EQ(layout.Identify(1), "rank 1 on a");
  EXPECT_EQ(Layout(std::vector<std::string>{"a", "a", "b", "b"}).Shape(), "2x2");
}

TEST(Variables, OnlyKnownSettingsAreRecorded) {
  for (const char* name :
       {"NCCL_ALGO", "NCCL_IB_DISABLE", "CUDA_VISIBLE_DEVICES", "OFI_NCCL_PROTOCOL",
        "NCCL_TUNER_CONFIG_FILE", "NCCL_GRAPH_FILE", "NCCL_PAT_ENABLE", "UCX_RNDV_THRESH",
        "NCCL_NET_GDR_LEVEL", "NCCL_NET_PLUGIN", "OMPI_MCA_btl"}) {
    EXPECT_TRUE(IsRecordedVariable(name)) << name;
  }
  for (const char* name :
       {"HOME", "NCCL_COMM_ID", "NCCL_NET_TOKEN", "NCCL_ALGORITHM", "", "NCCL_SOCKET_MAGIC",
        "NCCL_IB_PKEY", "NCCL_IB_ADDR_RANGE", "NCCL_RAS_ADDR", "NCCL_HOSTID", "NCCL_MNNVL_UUID",
        "OFI_NCCL_AUTH", "FI_EFA_PASSWORD", "NCCL_NET_PWD", "NCCL_NET_password",
        "NCCL_NET_ANY_OF_A_PLUGIN", "NCCL_IB_Secret", "OFI_NCCL_pw", "NCCL_SOCKET_PSK"}) {
    EXPECT_FALSE(IsRecordedVariable(name)) << name;
  }
}

}  // namespace
}  // namespace rankbench
