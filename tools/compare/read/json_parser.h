#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rankbench::compare {

using JsonValue = nlohmann::json;

// The members of an element of "benchmarks", in order. A counter may repeat a key.
using JsonRow = std::vector<std::pair<std::string, JsonValue>>;

// Keys by which a text is known to hold a result: of Google Benchmark, of its context, and of
// nccl-tests.
inline constexpr std::string_view kRowsKey = "\"benchmarks\"";
inline constexpr std::string_view kHostKey = "\"num_cpus\"";
inline constexpr std::string_view kNcclKey = "\"nccl_version\"";

// Parses valid JSON, and is empty for any other text. The objects in an array "benchmarks" are most
// of a file, so they go to `read_row` one by one, and the array stays empty. Of two members with
// one key the first counts. Throws InputError past a limit, and for grouped digits.
std::optional<JsonValue> ParseJson(std::string_view text,
                                   const std::function<void(JsonRow&)>& read_row);

// The same for one element of "benchmarks". False unless it is valid JSON.
bool ParseJsonRow(std::string_view text, const std::function<void(JsonRow&)>& read_row);

// The member `key`, or null where `object` is no object or lacks it.
const JsonValue& Member(const JsonValue& object, std::string_view key);

// A string's text, another scalar as JSON writes it, and nothing for null, an array or an object.
std::string TextOf(const JsonValue& value);

// A number may be in quotes, as some scripts write it. For anything else these give kAbsent,
// nothing, and `otherwise`.
double NumberOf(const JsonValue& value);
std::optional<std::size_t> BytesOf(const JsonValue& value);
int IntegerOf(const JsonValue& value, int otherwise);

}  // namespace rankbench::compare
