#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/commands/show/report.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/read/load.h"
#include "rankbench/tools/compare/read/text_file.h"

namespace rankbench::compare {
namespace {

constexpr int kMutants = 1500;

constexpr std::string_view kGoogleBenchmark = R"(starting
{"context": {"date": "2026-03-01T00:00:00+01:00", "exe": "C:\a", "caches": [{"size": 1}]},
 "benchmarks": [
  {"name": "a/bytes:8/ranks:2", "family_index": 0, "run_type": "iteration", "repetitions": 2,
   "repetition_index": 0, "iterations": 9, "real_time": 1.5, "time_unit": "us", "algbw_GBps": 3},
  {"name": "a/bytes:64/ranks:2", "iterations": 9, "real_time": 2e+03, "algbw_GBps": NaN}log
  ,{"name": "b_mean", "real_time": 2, "p50_ms": 1, "data_wait_ms": 1, "label": "\ud83d\ude00"},
  {"name": "b_stddev", "real_time": 0.1}, {"name": "p/round:0", "real_time": 1, "pair0_1_us": 4},
  {"name": "c/threads:2", "error_occurred": true, "error_message": "x", "real_time": 0}
 ], "findings": ["none"]})";

constexpr std::string_view kNcclLog = R"(# Collective test starting: all_reduce_perf
# nThread 1 nGpus 2 warmup iters: 5 iters: 20 agg iters: 1 graph: 0
#  Rank  0 Group  0 Pid 1 on a device  0 [0000:00:06] GPU
#  Rank  1 Group  0 Pid 1 on a device  1 [0000:00:07] GPU
#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong
[0]      8     2 float sum -1a:1:1 [0] NCCL INFO Using network IB
   20.00 0.00 0.00 0 21.00 0.00 0.00 N/A
  4096  1024 float sum -1 30.00 0.14 0.14 0 31.00 0.13 0.13 0 2026-03-01 04:05:06
# Out of bounds values : 0 OK
)";

constexpr std::string_view kNcclJson = R"({"start_time": "2026-03-01 04:05:06",
"args": ["all_gather_perf"], "env": ["NCCL_ALGO=Ring"], "nccl_version": 22803,
"config": {"nthreads": 1, "ngpus": 2, "devices": [{"rank": 0, "hostname": "a", "device": 0}]},
"results": [{"size": 8, "type": "float", "redop": "none", "root": "  -1",
  "out_of_place": {"time": 4.5, "bus_bw": 1, "nwrong": 0}, "in_place": {"time": 4, "nwrong": null}}],
"out_of_bounds": {"okay": "true"}})";

constexpr std::string_view kRules =
    "version 1\n'a b' ignore # note\n^a/\\d+ threshold=5% higher=x x>=4 real_time<=2ms\n";

std::string Mutate(std::string_view seed, std::mt19937& random) {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {"{",          "}",     "[",   "]",    "\"",    "\\",
       ",",          ":",     "\n",  " ",    "-",     "0",
       "e308",       "e-308", "nan", "\xff", "\x1b",  "99999999999999999999",
       "2147483647", "\\u",   "#",   "/",    "_mean", "[1,0]<stdout>:",
       "<b>"});
  std::string text(seed);
  for (auto edits = 1 + random() % 4; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    switch (random() % 8) {
      case 0:
        text.resize(at);
        break;
      case 1:
        text.insert(at, 1, static_cast<char>(random()));
        break;
      case 2:
        text.insert(at, seed.substr(random() % seed.size(), random() % 200));
        break;
      case 3:
        text.erase(at, random() % 20);
        break;
      default:
        text.replace(at, random() % 2, kPieces.at(random() % kPieces.size()));
    }
  }
  return text;
}

std::optional<Launch> Read(std::string bytes) {
  try {
    std::istringstream stream(std::move(bytes));
    auto file = ParseFile(stream, {.all_counters = true});
    if (!file) return std::nullopt;
    Launch launch = WithRows(std::move(*file), "mutant");
    if (!launch.rows.empty()) return launch;
  } catch (const InputError& error) {
    EXPECT_STRNE(error.what(), "");
    EXPECT_STRNE(error.what(), "its JSON is damaged beyond repair");
  }
  return std::nullopt;
}

void ExpectSoundReports(const Launch& launch) {
  Warnings warnings;
  const Comparison comparison =
      Compare({.baseline = {launch}, .contender = {launch}}, {}, warnings);
  EXPECT_EQ(comparison.Decide() != Decision::kFail, launch.incomplete.empty());
  for (const std::string& report :
       {WriteText(ReportLaunch(launch, Medium::kText)),
        WriteHtml(ReportLaunch(launch, Medium::kHtml)),
        WriteHtml(ReportComparison(comparison, Medium::kHtml, true)), WriteJunit(comparison)}) {
    EXPECT_EQ(report.find('\x1b'), std::string::npos);
    EXPECT_EQ(report, ValidUtf8(report));
  }
  EXPECT_EQ(WriteJunit(comparison).find("<b>"), std::string::npos);
  EXPECT_TRUE(WriteJson(comparison).ends_with("}\n"));
}

class Reader : public testing::TestWithParam<std::string_view> {};

// Sanitizers make the most of this test.
TEST_P(Reader, RefusesAMutantOrReadsItSoundly) {
  ASSERT_TRUE(Read(std::string(GetParam())));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int read = 0;
  int refused = 0;
  for (int i = 0; i < kMutants && !HasFailure(); ++i) {
    const std::string mutant = Mutate(GetParam(), random);
    if (mutant == GetParam()) continue;
    SCOPED_TRACE(mutant);
    const std::optional<Launch> launch = Read(mutant);
    ++(launch ? read : refused);
    if (!launch) continue;
    for (const Row& result : launch->rows) {
      EXPECT_TRUE(result.status != Status::kMeasured ||
                  (result.seconds > 0 && std::isfinite(result.seconds)));
    }
    ExpectSoundReports(*launch);
  }
  EXPECT_GT(read, kMutants / 10) << "too few mutants get as far as the reports";
  EXPECT_GT(refused, kMutants / 100) << "the reader takes nearly anything";
}

INSTANTIATE_TEST_SUITE_P(EachFormat, Reader,
                         testing::Values(kGoogleBenchmark, kNcclLog, kNcclJson));

TEST(CutShort, APrefixOfAFileIsNeverCompleteAndKeepsItsRows) {
  std::size_t rows = 0;
  for (std::size_t length = 0; length < kGoogleBenchmark.size(); ++length) {
    const auto launch = Read(std::string(kGoogleBenchmark.substr(0, length)));
    EXPECT_TRUE(!launch || !launch->incomplete.empty()) << length;
    EXPECT_TRUE(launch || rows == 0) << "a shorter prefix was read, but not " << length;
    if (launch) rows = launch->rows.size();
  }
  EXPECT_EQ(rows, Read(std::string(kGoogleBenchmark)).value().rows.size());
}

TEST(Rules, AMutantIsUsableOrRefusedWithItsLine) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int usable = 0;
  for (int i = 0; i < kMutants; ++i) {
    try {
      EXPECT_GE(Rules::Parse(Mutate(kRules, random), "file").Apply("a/8", {}).threshold, 0);
      ++usable;
    } catch (const InputError& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("file:"));
    }
  }
  EXPECT_GT(usable, kMutants / 20) << "too few mutants are read";
  EXPECT_LT(usable, kMutants * 9 / 10) << "too few mutants are refused";
}

}  // namespace
}  // namespace rankbench::compare
