#include "rankbench/tools/compare/read/json_mender.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/json_parser.h"
#include "rankbench/tools/compare/read/log_lines.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

constexpr bool IsBlank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
constexpr bool EndsValue(char c) { return c == ',' || c == '}' || c == ']'; }

// The output of each rank in one piece, without the launcher's tags.
std::string GroupByRank(std::string_view text) {
  std::map<std::string_view, std::string> streams;
  for (const std::string_view line : Split(text, '\n')) {
    const TaggedLine tagged = TaggedLine::Parse(line);
    streams[tagged.tag].append(tagged.text).append("\n");
  }
  std::string grouped;
  for (const auto& [tag, stream] : streams) grouped += stream;
  return grouped;
}

// Each Copy function appends one valid value to `out_`, and returns false if it had to stop before
// the value's end.
// NOLINTBEGIN(misc-no-recursion): CheckNesting bounds the depth.
class Mender {
 public:
  Mender(std::string_view text, bool has_escapes) : text_(text), has_escapes_(has_escapes) {}

  MendedJson Mend() {
    out_ = "[";
    while ((position_ = text_.find('{', position_)) != kNowhere) {
      CopyIfWanted([](std::string_view copy) {
        return Contains(copy, kRowsKey) || Contains(copy, kHostKey) || Contains(copy, kNcclKey);
      });
    }
    Close(']');
    return {std::move(out_), std::move(damage_)};
  }

  bool met_raw_backslash() const { return met_raw_backslash_; }

 private:
  // The next character that is not a blank, or 0 at the end.
  char Peek() {
    while (position_ < text_.size() && IsBlank(text_[position_])) ++position_;
    return AtEnd() ? '\0' : text_[position_];
  }

  bool AtEnd() const { return position_ >= text_.size(); }

  void Close(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_ += bracket;
  }

  // Copies an object that may be a program's log message, and takes it back unless it is `wanted`.
  void CopyIfWanted(bool (*wanted)(std::string_view copy), int depth = 1) {
    const std::size_t start = position_;
    const std::size_t mark = out_.size();
    const bool met_before = met_raw_backslash_;
    const bool whole = CopyObject(depth);
    const bool is_wanted = wanted(std::string_view(out_).substr(mark));
    if (is_wanted && !whole) NoteDamage();
    // What there is of a result is kept, but half a row would be misread.
    if (is_wanted && (whole || depth == 1)) {
      out_ += ',';
      return;
    }
    out_.resize(mark);
    met_raw_backslash_ = met_before;
    if (!whole) GoBackToSecondLine(start);
  }

  // A broken object may have swallowed rows. The budget for going back keeps the time linear.
  void GoBackToSecondLine(std::size_t start) {
    const std::string_view swallowed = text_.substr(start, position_ - start);
    read_twice_ += swallowed.size();
    const std::size_t line_end = read_twice_ <= 4 * text_.size() ? swallowed.find('\n') : kNowhere;
    position_ = start + std::clamp<std::size_t>(line_end, 1, swallowed.size());
  }

  void NoteDamage() {
    if (!damage_.empty()) return;
    damage_ = Format("it is {} at line {}", AtEnd() ? "cut short" : "cut short or damaged",
                     std::ranges::count(text_.substr(0, position_), '\n') + 1);
  }

  bool CopyValue(int depth) {
    const char first = Peek();
    if (first == '{') return CopyObject(depth + 1);
    if (first == '[') return CopyArray(depth + 1);
    return first == '"' ? CopyString() : CopyBareWord();
  }

  bool CopyObject(int depth) {
    CheckNesting(depth);
    out_ += text_[position_++];
    bool whole = true;
    bool is_row = false;
    for (char next = Peek(); whole && next != '}'; next = Peek()) {
      if (AtEnd() || next == '{' || next == ']') {
        whole = false;
      } else if (next == '"') {
        whole = CopyMember(depth, is_row);
      } else {  // A comma, or a line of a log.
        position_ =
            next == ',' ? position_ + 1 : std::min(text_.find('\n', position_), text_.size());
      }
    }
    if (whole) ++position_;
    Close('}');
    return whole;
  }

  bool CopyMember(int depth, bool& is_row) {
    const std::size_t mark = out_.size();
    if (!CopyString() || Peek() != ':') {
      out_.resize(mark);
      return false;
    }
    const std::string_view key = std::string_view(out_).substr(mark);
    const bool holds_rows = key == kRowsKey;
    is_row |= key == "\"name\"" || key == "\"iterations\"";
    const std::size_t colon = position_++;
    out_ += ':';
    const bool whole = holds_rows && Peek() == '[' ? CopyRows(depth + 1) : CopyValue(depth);
    out_ += ',';
    const std::string_view joint = text_.substr(position_ - 1, 3);
    if (is_row && joint.size() == 3 && IsDigit(joint[0]) && joint[1] == ',' && IsDigit(joint[2])) {
      RefuseLocale(Trim(text_.substr(colon + 1, position_ + 1 - colon)));
    }
    return whole;
  }

  bool CopyArray(int depth) {
    CheckNesting(depth);
    out_ += text_[position_++];
    bool whole = true;
    while (whole && Peek() != ']') {
      const std::size_t mark = out_.size();
      whole = CopyValue(depth);
      out_ += ',';
      if (!whole) out_.resize(mark);
      if (Peek() == ',') ++position_;
    }
    if (whole) ++position_;
    Close(']');
    return whole;
  }

  // Benchmarks run while this array is written, so anything may stand between its elements.
  bool CopyRows(int depth) {
    out_ += text_[position_++];
    bool whole = false;
    for (char next = Peek(); !AtEnd() && !(whole = TakeEndOfRows()); next = Peek()) {
      if (next == '{') {
        CopyIfWanted([](std::string_view copy) { return Contains(copy, "\"name\":\""); },
                     depth + 1);
      } else {
        position_ = next == ',' ? position_ + 1
                                : std::min(text_.find_first_of("{\n", position_ + 1), text_.size());
      }
    }
    Close(']');
    return whole;
  }

  // A bracket in a line of a log is followed neither by a key nor by the result's end.
  bool TakeEndOfRows() {
    const std::size_t bracket = position_;
    if (text_[bracket] != ']') return false;
    ++position_;
    if (Peek() == ',') ++position_;
    if (Peek() == '}' || Peek() == '"') return true;
    position_ = bracket;
    return false;
  }

  // Old versions of Google Benchmark escape nothing, so what follows a quote tells if it is the
  // last.
  bool IsClosingQuote(std::size_t quote, std::size_t start) const {
    std::size_t backslashes = 0;
    while (quote - backslashes > start && text_[quote - backslashes - 1] == '\\') ++backslashes;
    std::size_t after = quote + 1;
    if (backslashes % 2 == 1) {
      if (after < text_.size() && text_[after] == ',') ++after;
      return after < text_.size() && (text_[after] == '\n' || text_[after] == '\r');
    }
    while (after < text_.size() && text_[after] == ' ') ++after;
    return after == text_.size() || text_[after] == ':' || EndsValue(text_[after]) ||
           IsBlank(text_[after]);
  }

  bool CopyString() {
    const std::size_t start = position_ + 1;
    std::size_t quote = text_.find('"', start);
    while (quote != kNowhere && !IsClosingQuote(quote, start)) quote = text_.find('"', quote + 1);
    if (quote == kNowhere) {
      position_ = text_.size();
      out_ += "null";
      return false;
    }
    position_ = quote + 1;
    const std::string_view raw = text_.substr(start, quote - start);
    const std::string_view quoted = text_.substr(start - 1, raw.size() + 2);
    const bool has_backslash = Contains(raw, "\\");
    const bool is_plain = !has_backslash && std::ranges::none_of(raw, [](unsigned char c) {
      return c < ' ' || c == '"';
    });
    if (is_plain || (has_escapes_ && JsonValue::accept(quoted))) {
      out_ += quoted;
    } else {
      met_raw_backslash_ |= has_backslash;
      out_ += JsonValue(raw).dump();
    }
    return true;
  }

  bool CopyBareWord() {
    const std::size_t start = position_;
    while (!AtEnd() && !IsBlank(text_[position_]) && !EndsValue(text_[position_])) ++position_;
    const std::string_view word = text_.substr(start, position_ - start);
    // A number that a line of a log tore apart is not followed by a comma or a bracket.
    const bool whole = !word.empty() && EndsValue(Peek());
    out_ += whole && !Contains(word, std::string_view("\0", 1)) && JsonValue::accept(word) ? word
                                                                                           : "null";
    return whole;
  }

  std::string_view text_;
  bool has_escapes_;
  std::size_t position_ = 0;
  std::string out_;
  std::string damage_;
  std::size_t read_twice_ = 0;
  bool met_raw_backslash_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

MendedJson MendJson(std::string_view text) {
  std::string grouped;
  const std::string_view head = text.substr(0, text.find(kRowsKey));
  if (!TaggedLine::Parse(head.substr(head.rfind('\n') + 1)).tag.empty()) {
    text = grouped = GroupByRank(text);
  }
  Mender mender(text, true);
  MendedJson mended = mender.Mend();
  // A writer that left one backslash raw left all, also that of "C:\new".
  return mender.met_raw_backslash() ? Mender(text, false).Mend() : std::move(mended);
}

}  // namespace rankbench::compare
