#include <gtest/gtest.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/parallel.h"
#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {
namespace {

// The expected value is from `date -u -d '2026-03-01 04:05:06' +%s`.
TEST(Date, ReadsTheFormsThatProgramsWrite) {
  for (const char* text :
       {"2026-03-01T04:05:06+00:00", "2026-03-01T04:05:06Z", "2026-03-01T05:35:06.25+01:30",
        "2026-02-28 23:05:06 -0500", "2026-03-01 04:05:06", "2026-03-01 04:05:06 UTC",
        "2026/03/01-04:05:06", "03/01/26 04:05:06", "20260301T040506", "2026-03-01_04-05-06"}) {
    EXPECT_EQ(ParseDate(text), 1772337906) << text;
  }
  EXPECT_EQ(FormatDate(1772337906), "2026-03-01 04:05");
}

TEST(Date, RefusesDaysAndTimesThatDoNotExist) {
  for (const char* text : {"2026-02-31", "2026-02-29T00:00:00Z", "2026-04-31 10:00:00",
                           "2026-13-01", "2026-03-01T25:00:00", "2026-03", "today", ""}) {
    EXPECT_EQ(ParseDate(text), std::nullopt) << text;
  }
  EXPECT_EQ(FormatDate(ParseDate("2024-02-29").value()), "2024-02-29 00:00");
}

TEST(Date, IsFoundInAPath) {
  EXPECT_EQ(DateInPath("2025-01-01/run_20260301.log"), ParseDate("2026-03-01"));
  EXPECT_EQ(DateInPath("2026/03/01/job_20260231.log"), ParseDate("2026-03-01"));
  EXPECT_EQ(DateInPath("job_2026111.log"), std::nullopt);
  EXPECT_EQ(DateInPath("job_202603011.log"), std::nullopt);
}

TEST(ForEachInParallel, DoesAllTheWorkAndThrowsTheFirstError) {
  std::vector<int> calls(100);
  try {
    ForEachInParallel(calls.size(), [&](std::size_t index) {
      ++calls[index];
      if (index % 10 == 7) throw std::runtime_error(std::to_string(index));
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "7");
  }
  EXPECT_EQ(calls, std::vector(100, 1));
}

TEST(NameCache, SharesANamesPartsUntilACopyGrows) {
  NameCache names;
  Name copy = names.Get("a/bytes:8");
  EXPECT_EQ(&copy.text(), &names.Get("a/bytes:8").text());
  EXPECT_EQ(copy.Add("ranks", "2").text(), "a/bytes:8/ranks:2");
  EXPECT_EQ(names.Get("a/bytes:8").Number("ranks"), std::nullopt);
  EXPECT_EQ(Name().Add("x").variants().size(), 1U);
  EXPECT_EQ(Name().text(), "");
}

}  // namespace
}  // namespace rankbench::compare
