#include "rankbench/tools/compare/input/gbench_json.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/input/gbench_row.h"
#include "rankbench/tools/compare/input/json_scanner.h"
#include "rankbench/tools/compare/input/text_file.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kBlanks = " \t\r\n";

// The position of the `bracket` that opens the value of the next member `quoted_key`.
std::size_t FindValue(std::string_view text, std::size_t from, std::string_view quoted_key,
                      char bracket) {
  for (std::size_t at = text.find(quoted_key, from); at != kNone;
       at = text.find(quoted_key, at + 1)) {
    const std::size_t colon = text.find_first_not_of(kBlanks, at + quoted_key.size());
    if (colon == kNone || text[colon] != ':') continue;
    const std::size_t value = text.find_first_not_of(kBlanks, colon + 1);
    if (value != kNone && text[value] == bracket) return value;
  }
  return kNone;
}

std::size_t FindRows(std::string_view text, std::size_t from) {
  return FindValue(text, from, "\"benchmarks\"", '[');
}

// The output of each rank in one piece, without the launcher's tags.
std::string Untangle(std::string_view text) {
  std::map<std::string_view, std::string> streams;
  for (const std::string_view line : Split(text, '\n')) {
    const TaggedLine tagged = TaggedLine::Parse(line);
    streams[tagged.tag].append(tagged.text).append("\n");
  }
  std::string untangled;
  for (const auto& [tag, stream] : streams) untangled += stream;
  return untangled;
}

class Reader {
 public:
  Reader(std::string_view text, const ReadOptions& options)
      : text_(text), options_(options), scanner_(text) {}

  // A file may hold the output of several programs, one after the other.
  Records Read(std::size_t first_rows) && {
    ReadContext(first_rows);
    for (std::size_t rows = first_rows; rows != kNone;
         rows = FindRows(text_, scanner_.position())) {
      scanner_.Resume(rows + 1);
      ReadRows();
    }
    return std::move(records_);
  }

 private:
  // Lines of a log may have a "context" too, so the one next to the rows counts.
  void ReadContext(std::size_t rows) {
    constexpr std::string_view kKey = "\"context\"";
    const std::size_t before = text_.rfind(kKey, rows);
    const std::size_t start = FindValue(text_, before == kNone ? rows : before, kKey, '{');
    if (start == kNone) return;
    scanner_.Resume(start);
    scanner_.Enter('{');
    for (std::string_view key; scanner_.NextMember(key);) {
      if (key == "caches" && scanner_.Peek() == '[') {
        ReadCaches();
        continue;
      }
      const JsonScalar value = scanner_.Scalar();
      if (value.quoted || !value.raw.empty()) {
        records_.context.emplace(JsonScalar{key}.Text(), value.Text());
      }
    }
    if (scanner_.failed()) Damaged();
  }

  // "L1 Data 32 KiB, L2 Unified 1 MiB", which tells CPUs apart where a file names no model.
  void ReadCaches() {
    std::vector<std::string> caches;
    for (scanner_.Enter('['); scanner_.NextElement();) {
      if (!scanner_.Enter('{')) continue;
      std::map<std::string_view, std::string_view> cache;
      for (std::string_view key; scanner_.NextMember(key);) cache[key] = scanner_.Scalar().raw;
      caches.push_back(Format("L{} {} {}", cache["level"], cache["type"],
                              FormatBytes(ParseNumber<std::size_t>(cache["size"]).value_or(0))));
    }
    if (!caches.empty()) records_.context.emplace("caches", Join(caches, ", "));
  }

  void ReadRows() {
    while (true) {
      const char next = scanner_.Peek();
      const std::size_t at = scanner_.position();
      if (at == text_.size()) return Damaged();
      if (next == ']' && ReadEnding()) return;
      if (next == '{') {
        ReadRow();
      } else {  // A comma, or text that the program printed.
        scanner_.Resume(next == ',' ? at + 1 : text_.find_first_of("{\n", at + 1));
      }
    }
  }

  void ReadRow() {
    const std::size_t start = scanner_.position();
    const std::size_t first = text_.find_first_not_of(kBlanks, start + 1);
    if (first == kNone || text_[first] != '"') return scanner_.Resume(start + 1);
    const std::optional<RowInFile> row = ReadGoogleBenchmarkRow(scanner_, text_, options_);
    if (scanner_.failed()) {
      if (row) Damaged();
      return Recover(start);
    }
    if (!row) return;
    records_.threaded |= row->threaded;
    if (row->is_benchmark) records_.rows.push_back(row->record);
  }

  // A broken object may have swallowed rows, so reading goes back to its second line. A budget for
  // going back keeps the time linear.
  void Recover(std::size_t start) {
    const std::string_view swallowed = text_.substr(start, scanner_.position() - start);
    read_twice_ += swallowed.size();
    const std::size_t line_end = read_twice_ <= 4 * text_.size() ? swallowed.find('\n') : kNone;
    scanner_.Resume(start + std::clamp<std::size_t>(line_end, 1, swallowed.size()));
  }

  // Reads what follows the rows, unless this bracket belongs to a line of a log.
  bool ReadEnding() {
    const std::size_t bracket = scanner_.position();
    scanner_.Resume(bracket + 1);
    if (scanner_.Peek() == ',') scanner_.Resume(scanner_.position() + 1);
    if (scanner_.Peek() != '}' && scanner_.Peek() != '"') {
      scanner_.Resume(bracket);
      return false;
    }
    for (std::string_view key; scanner_.NextMember(key);) {
      if (key != "findings") {
        scanner_.Scalar();
      } else if (scanner_.Enter('[')) {
        while (scanner_.NextElement()) records_.findings.push_back(scanner_.Scalar().Text());
      }
    }
    if (scanner_.failed()) Damaged();
    return true;
  }

  void Damaged() {
    if (!records_.incomplete.empty()) return;
    const std::string_view read = text_.substr(0, scanner_.position());
    records_.incomplete = Format("it is {} at line {}",
                                 read.size() == text_.size() ? "cut short" : "cut short or damaged",
                                 std::ranges::count(read, '\n') + 1);
  }

  std::string_view text_;
  const ReadOptions& options_;
  JsonScanner scanner_;
  Records records_;
  std::size_t read_twice_ = 0;
};

}  // namespace

std::optional<Records> ReadGoogleBenchmark(std::string_view text, const ReadOptions& options) {
  std::size_t rows = FindRows(text, 0);
  if (rows == kNone) {
    // A JSON Schema of results has the same keys, each with an object.
    const bool is_schema = FindValue(text, 0, "\"benchmarks\"", '{') != kNone;
    const bool has_context =
        FindValue(text, 0, "\"context\"", '{') != kNone && Contains(text, "\"num_cpus\"");
    if (is_schema || !has_context) return std::nullopt;
    throw InputError("it is cut short before its first benchmark");
  }
  const std::string_view head = text.substr(0, rows);
  if (Contains(head, "\"schema\"") && Contains(head, "\"verdict\"")) {
    return std::nullopt;  // Our report.
  }

  std::string untangled;
  if (!TaggedLine::Parse(head.substr(head.rfind('\n') + 1)).tag.empty()) {
    text = untangled = Untangle(text);
    rows = FindRows(text, 0);
  }
  return Reader(text, options).Read(rows);
}

}  // namespace rankbench::compare
