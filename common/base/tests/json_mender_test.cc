#include "rankbench/common/base/json_mender.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace rankbench {
namespace {

// The rows, the documents and the damage, a line each.
std::string MendInPieces(std::string_view text, std::size_t piece_bytes) {
  std::string lines;
  const auto add = [&](std::string_view json) { lines.append(json).append("\n"); };
  JsonMender mender({.rows_key = R"("rows")",
                     .is_row = [](std::string_view json) { return json.starts_with(R"({"a")"); },
                     .take_row = add,
                     .take_document = add,
                     .may_lack_values = true});
  mender.Read([&] {
    const std::string_view piece = text.substr(0, piece_bytes);
    text.remove_prefix(piece.size());
    return piece;
  });
  return lines + mender.damage();
}

TEST(JsonMender, GivesTheSameWhereverItsInputIsCut) {
  constexpr std::string_view kText = R"(starting
{"before": "q\"", "rows": [
  {"a": 1.5e+03, "b": NaN, "c": , "d": [0, 01, 1e999, 1., -2]}log ]
  {oops
  ,{"a": "{"k": "v", "l": "w"}(1): f", "b": "C:\x"},
  {"a": 3},
  {"a": 4)";
  for (std::size_t bytes = 1; bytes <= kText.size(); ++bytes) {
    EXPECT_EQ(MendInPieces(kText, bytes),
              R"({"a":1.5e+03,"b":null,"c":null,"d":[0,null,null,null,-2]}
{"a":"{\"k\": \"v\", \"l\": \"w\"}(1): f","b":"C:\\x"}
{"a":3}
{"before":"q\"","rows":[]}
it is cut short at line 7)")
        << bytes;
  }
}

}  // namespace
}  // namespace rankbench
