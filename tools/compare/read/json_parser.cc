#include "rankbench/tools/compare/read/json_parser.h"

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/json_mender.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kMaxStringBytes = kMiB;

class TreeBuilder final : public JsonValue::json_sax_t {
 public:
  TreeBuilder(JsonValue& root, const std::function<void(JsonRow&)>& read_row)
      : root_(root), read_row_(read_row) {}

  // The text that follows is an element of "benchmarks".
  void ExpectRow() { open_.push_back({Kind::kRows}); }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(std::int64_t value) override { return Add(value); }
  bool number_unsigned(std::uint64_t value) override { return Add(value); }
  bool binary(JsonValue::binary_t& /*value*/) override { return false; }

  // Some locales write 2000 as "2.000", which is valid JSON for 2.
  bool number_float(double value, const std::string& written) override {
    const bool is_grouped = written.size() > 4 && written[written.size() - 4] == '.';
    if (is_grouped && key_ == "iterations") RefuseLocale(written);
    return Add(value);
  }

  bool string(std::string& value) override {
    if (value.size() <= kMaxStringBytes) return Add(value);
    throw InputError(
        Format("a string is longer than the limit of {}", FormatBytes(kMaxStringBytes)));
  }

  bool key(std::string& key) override {
    key_ = key;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (open_.empty() || open_.back().kind != Kind::kRows) {
      return Open(JsonValue::object(), Kind::kTree);
    }
    row_.clear();
    open_.push_back({Kind::kRow});
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    const bool in_object =
        !open_.empty() && open_.back().kind == Kind::kTree && open_.back().node->is_object();
    return Open(JsonValue::array(), in_object && key_ == "benchmarks" ? Kind::kRows : Kind::kTree);
  }

  bool end_object() override {
    if (open_.back().kind == Kind::kRow) read_row_(row_);
    return end_array();
  }

  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const JsonValue::exception& /*error*/) override {
    return false;
  }

 private:
  enum class Kind { kTree, kRows, kRow, kIgnored };

  struct Container {
    Kind kind;
    JsonValue* node = nullptr;
  };

  // Null unless the value became a node of the tree.
  JsonValue* Place(JsonValue&& value) {
    if (open_.empty()) return &(root_ = std::move(value));
    const auto [kind, node] = open_.back();
    if (kind != Kind::kTree) {
      if (kind == Kind::kRow) row_.emplace_back(key_, std::move(value));
      return nullptr;
    }
    if (node->is_array()) return &node->emplace_back(std::move(value));
    const auto [member, is_new] = node->emplace(key_, std::move(value));
    return is_new ? &*member : nullptr;
  }

  bool Add(JsonValue value) {
    Place(std::move(value));
    return true;
  }

  bool Open(JsonValue empty, Kind kind) {
    CheckJsonNesting(static_cast<int>(open_.size()));
    JsonValue* node = Place(std::move(empty));
    open_.push_back({node == nullptr ? Kind::kIgnored : kind, node});
    return true;
  }

  JsonValue& root_;
  const std::function<void(JsonRow&)>& read_row_;
  std::vector<Container> open_;
  std::string key_;
  JsonRow row_;
};

}  // namespace

std::optional<JsonValue> ParseJson(std::string_view text,
                                   const std::function<void(JsonRow&)>& read_row) {
  std::optional<JsonValue> root(std::in_place);
  TreeBuilder builder(*root, read_row);
  if (!JsonValue::sax_parse(text, &builder)) root.reset();
  return root;
}

bool ParseJsonRow(std::string_view text, const std::function<void(JsonRow&)>& read_row) {
  JsonValue unused;
  TreeBuilder builder(unused, read_row);
  builder.ExpectRow();
  return JsonValue::sax_parse(text, &builder);
}

const JsonValue& Member(const JsonValue& object, std::string_view key) {
  static const JsonValue null;
  const auto found = object.find(std::string(key));
  return found == object.end() ? null : *found;
}

std::string TextOf(const JsonValue& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() || value.is_structured() ? "" : value.dump();
}

double NumberOf(const JsonValue& value) {
  if (value.is_number()) return value.get<double>();
  const double quoted = ParseNumber<double>(Trim(TextOf(value))).value_or(kAbsent);
  return std::isfinite(quoted) ? quoted : kAbsent;
}

std::optional<std::size_t> BytesOf(const JsonValue& value) {
  const double number = NumberOf(value);
  const bool fits = number >= 0 && number <= 0x1p53 && number == std::trunc(number);
  return fits ? std::optional(static_cast<std::size_t>(number)) : std::nullopt;
}

int IntegerOf(const JsonValue& value, int otherwise) {
  const double number = NumberOf(value);
  const bool fits = std::abs(number) < 0x1p31 && number == std::trunc(number);
  return fits ? static_cast<int>(number) : otherwise;
}

}  // namespace rankbench::compare
