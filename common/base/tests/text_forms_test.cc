// Regular expressions, durations and CSV cells, which both programs share.

#include <gtest/gtest.h>
#include <regex.h>

#include <random>
#include <string>
#include <vector>

#include "rankbench/common/base/csv.h"
#include "rankbench/common/base/duration.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/regex.h"

namespace rankbench {
namespace {

struct Example {
  const char* expression;
  const char* match;
  const char* mismatch;
};

void ExpectAll(const std::vector<Example>& examples) {
  for (const auto& [expression, match, mismatch] : examples) {
    EXPECT_TRUE(Regex(expression).FoundIn(match)) << expression;
    EXPECT_FALSE(Regex(expression).FoundIn(mismatch)) << expression;
  }
}

TEST(Regex, KnowsClassesInsideAndOutsideBrackets) {
  ExpectAll({
      {R"(bytes:\d+)", "a/bytes:8", "a/bytes:d"},
      {R"(^[[:alpha:]\d]+$)", "a1", "a-1"},
      {R"([\D])", "1a", "12"},
      {R"(^[^\d]\w\s)", "a_ ", "1_ "},
      {R"(/(?:\d{2}|x)$)", "a/12", "a/123"},
      {"^a|b$", "xb", "bxa"},
      {R"(\[[^]]*\]x)", "[ab]x", "[a]]x"},
      {"^[][]+[]a]$", "][a", "][b"},
      {R"(^[^[]\[]$)", "a[]", "[[]"},
      {R"(f<int>\/8\-)", "f<int>/8-", "f<int>/8"},
  });
}

TEST(Regex, AnEscapedAngleBracketIsItselfOrTheEdgeOfAWord) {
  ExpectAll({
      {R"(\<all_reduce\>)", "all_reduce/bytes:8", "all_reduce_v/bytes:8"},
      {R"(\<all_reduce\>)", "overlap/all_reduce", "small_reduce"},
      {R"(BM_copy\<int\>)", "BM_copy<int>/8", "BM_copy<int8>/8"},
      {R"(a\<)", "a<", "a/"},
  });
}

TEST(Regex, ReadsWhatStoredRulesMayHold) {
  ExpectAll({
      {"x)", "f(x)", "x"},
      {"^8{,2}$", "88", "888"},
      {"a[[.-.]]", "a-", "a."},
      {R"(^[^\]+$)", "ab", "a\\b"},
      {R"((n)\1)", "nn", "n1"},
      {R"((\d)\10)", "880", "88"},
      {R"((?:a)(b)\2)", "abb", "aba"},
      {R"(\`a\')", "a", "ba"},
      {R"(\xy\x41)", "xyA", "xyx41"},
      {"^(?!host_speed)", "h2d_copy", "host_speed"},
      {"^a.+?b", "axb", "ab"},
      {R"(^[a\]]+$)", "a]", "a\\]"},
  });
}

// Release 0.1.0 gave rules to regcomp. Left out are the forms that 0.2.0 read in another way: a "?"
// after a quantifier, and a backslash in a set.
TEST(Regex, MatchesAsTheCLibraryDoes) {
  const std::vector<std::string> tokens = {
      "a",    "b",     "_",           "/",        ".",        "-",     "}",      "]",
      "^",    "$",     "|",           "(",        ")",        "(a)",   "(a|b/)", "a*",
      "b+",   ".?",    "a{,2}",       "b{2}",     ".{1,}",    "[^a]",  "[]a]",   "[^]/]",
      "[a-]", "[--/]", "[[:alpha:]]", "[[=a=]/]", "[[.-.]b]", "[[a]",  "\\<",    "\\>",
      "\\b",  "\\w",   "\\W",         "\\.",      "\\/",      "(a|b)*"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int compared = 0;
  for (int draw = 0; draw < 1500; ++draw) {
    std::string expression;
    for (auto n = random() % 5; n < 5; ++n) expression += tokens[random() % tokens.size()];
    regex_t posix{};
    if (regcomp(&posix, expression.c_str(), REG_EXTENDED) != 0) continue;
    const Regex ours(expression);
    for (int i = 0; i < 12; ++i) {
      std::string name;
      for (auto n = random() % 6; n < 6; ++n) name += "aab_/-])"[random() % 8];
      EXPECT_EQ(ours.FoundIn(name), regexec(&posix, name.c_str(), 0, nullptr, 0) == 0)
          << expression << " in " << name;
    }
    regfree(&posix);
    ++compared;
  }
  EXPECT_GT(compared, 1000);
}

TEST(Regex, RefusesWhatIsMalformed) {
  for (const char* text : {"(", "a)(b", "[a", "*a", "a\\", "[[:typo:]]", "(a{999}){999}", "\\1"}) {
    EXPECT_THROW(Regex{text}, InputError) << text;
  }
  EXPECT_THROW(Regex(std::string(4097, 'a')), InputError);
}

TEST(Regex, NeitherOverflowsTheStackNorBacktracksForEver) {
  const std::string name = std::string(60'000, 'a') + '!';
  EXPECT_FALSE(Regex("(a+)+$").FoundIn(name));
  EXPECT_FALSE(Regex(std::string(4096, 'a')).FoundIn("a"));
  EXPECT_TRUE(Regex(R"((a)\1.*!)").FoundIn(name.substr(name.size() - 1024)));
  EXPECT_THROW(Regex(R"((a)\1.*!)").FoundIn(name), InputError);
}

TEST(Regex, ReplacesTheLongestMatchesByPlainText) {
  EXPECT_EQ(Regex("pin|pinned").ReplaceAll("pinned/pin/8", "$&"), "$&/$&/8");
  EXPECT_EQ(Regex("^a").ReplaceAll("aaa", "b"), "baa");
  EXPECT_EQ(Regex("x*").ReplaceAll("axxb", "-"), "a-b");
  EXPECT_EQ(Regex(R"((n)\1)").ReplaceAll("annbnn", "-"), "a-b-");
  EXPECT_EQ(Regex(R"(\<int\>)").ReplaceAll("f<int>/int/print", "T"), "fT/T/print");
}

TEST(Duration, IsANumberWithAUnit) {
  EXPECT_DOUBLE_EQ(ParseDuration("350us").value(), 350e-6);
  EXPECT_DOUBLE_EQ(ParseDuration("2ms").value(), 0.002);
  EXPECT_EQ(ParseDuration("2m"), 120);
  EXPECT_EQ(ParseDuration("1.5h"), 5400);
  for (const char* text : {"", "s", "5", "5 s", "5min", "infs", "nans", "1e308h", "5ss"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
  EXPECT_EQ(ParseDurationOrSeconds("5"), 5);
  EXPECT_EQ(ParseDurationOrSeconds("5m"), 300);
  EXPECT_EQ(ParseDurationOrSeconds("inf"), std::nullopt);
}

TEST(CsvCell, StaysTextOnOneLine) {
  EXPECT_EQ(CsvCell("plain"), "plain");
  EXPECT_EQ(CsvCell("plain", Quotes::kAlways), "\"plain\"");
  EXPECT_EQ(CsvCell("a,\"b\"\n"), R"("a,""b""\x0a")");
  EXPECT_EQ(CsvCell("=1+1"), "'=1+1");
  EXPECT_EQ(CsvCell(" @x"), "\"' @x\"");
  EXPECT_EQ(CsvCell("-1.5"), "-1.5");
}

}  // namespace
}  // namespace rankbench
