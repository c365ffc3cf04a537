#include <gmock/gmock.h>

#include <random>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

using testing::HasSubstr;

Row RowOfSlices(int workers, const std::vector<double>& seconds, int batch = 100) {
  Result result{Name::Parse("loading/pinned/batch:" + std::to_string(batch) +
                            "/workers:" + std::to_string(workers))};
  for (const double slice : seconds) result.repetitions.push_back({.seconds = slice});
  const double median = Median(seconds);
  result.aggregates = {{.aggregate = "median",
                        .seconds = median,
                        .counters = {{"total_examples_per_second", 1 / median}}}};
  return result.Summary();
}

// Six slices, the outer two of which are `spread` from the rest.
Row WithWorkers(int workers, double throughput, double spread = 0.01, int batch = 100) {
  std::vector<double> seconds(6, 1 / throughput);
  seconds.front() /= 1 + spread;
  seconds.back() *= 1 + spread;
  return RowOfSlices(workers, seconds, batch);
}

std::string Choices(const std::vector<Row>& rows, const std::string& preset = "full") {
  const Context context = {{"preset", preset}};
  std::string text;
  for (const Block& block : ChoiceTables({rows, InfoOf("data_loading"), context})) {
    text += WriteText(block);
  }
  return text;
}

TEST(Choice, IsTheSmallestValueThatIsAsGoodAsTheBest) {
  Row skipped = WithWorkers(32, 1);
  skipped.status = Status::kSkipped;
  // The noise is hypot(1%, 1%, 2%).
  EXPECT_EQ(Choices({WithWorkers(16, 1000), WithWorkers(4, 970), WithWorkers(8, 980), skipped}), R"(
Which --workers? Examples per second on all ranks, in this launch
  setting             4    8    16       32
  pinned/batch:100  970  980  1000  skipped  8 is the smallest within the noise (2.5%) of the best
)");
}

TEST(Choice, NamesAClearWinnerAndSaysIfMoreMightBeBetter) {
  EXPECT_THAT(Choices({WithWorkers(0, 1000), WithWorkers(8, 900)}), HasSubstr("  0 is the best\n"));
  EXPECT_THAT(Choices({WithWorkers(0, 100), WithWorkers(8, 900, 0.3)}),
              HasSubstr("  8 is the best, and the largest measured\n"));
}

TEST(Choice, ClaimsNoMoreThanItsEvidence) {
  std::vector rows = {WithWorkers(1, 100), WithWorkers(4, 850, 0.2), WithWorkers(8, 1000)};
  EXPECT_THAT(Choices(rows), HasSubstr("too noisy (20%) to choose among 4, 8\n"));
  const auto unsure = HasSubstr("8 came first, but that may be noise\nTelling a difference");
  EXPECT_THAT(Choices(rows, "none"), unsure);
  rows[0] = RowOfSlices(1, std::vector(5, 0.01));
  EXPECT_THAT(Choices(rows), unsure);
  rows[0].status = rows[2].status = Status::kFailed;
  EXPECT_THAT(Choices(rows), HasSubstr("FAILED  850  FAILED  only 4 was measured\n"));
}

TEST(Choice, AllowsForDriftBetweenRowsThatDidNotTakeTurns) {
  std::vector rows = {WithWorkers(4, 900), WithWorkers(8, 1000)};
  rows[1].counters[kTurnGroup] = 1;
  EXPECT_THAT(Choices(rows), HasSubstr("too noisy (22%) to choose among 4, 8\n"));
  rows[0].counters[kTurnGroup] = 1;
  EXPECT_THAT(Choices(rows), HasSubstr("8 is the best"));
  rows[0] = WithWorkers(4, 700);
  EXPECT_THAT(Choices(rows), HasSubstr("8 is the best"));
}

TEST(Choice, IsNotBlindedByAStalledSlice) {
  std::vector<double> seconds(12, 1e-3);
  seconds[5] = 1;
  EXPECT_THAT(Choices({WithWorkers(4, 900), RowOfSlices(8, seconds)}), HasSubstr("8 is the best"));
}

TEST(Choice, ComparesOnlyRowsThatDifferInOneFlag) {
  std::vector rows = {WithWorkers(0, 10, 0, /*batch=*/4), WithWorkers(8, 900, 0, /*batch=*/100)};
  EXPECT_EQ(Choices(rows), "");
  rows.push_back(WithWorkers(8, 50, 0, /*batch=*/4));
  EXPECT_THAT(Choices(rows), HasSubstr("pinned/batch:4  10.0  50.0  8 is the best"));
  EXPECT_THAT(Choices(rows), HasSubstr("pinned/workers:8  50.0  900  100 is the best"));
}

TEST(Choice, SeldomPassesOverTheSmallestOfEqualValues) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<double> slice(1, 0.03);
  for (const int repetitions : {6, 12, 24}) {
    int wrong = 0;
    for (int launch = 0; launch < 400; ++launch) {
      std::vector<Row> rows;
      for (const int workers : {1, 2, 4, 8}) {
        std::vector<double> slices(repetitions);
        for (double& seconds : slices) seconds = slice(random);
        rows.push_back(RowOfSlices(workers, slices));
      }
      wrong += testing::Value(Choices(rows), testing::ContainsRegex("  [248] is the")) ? 1 : 0;
    }
    EXPECT_LE(wrong, 20) << repetitions;
  }
}

}  // namespace
}  // namespace rankbench
