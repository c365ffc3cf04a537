#include "rankbench/common/base/json_mender.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"

namespace rankbench {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

constexpr bool IsJsonBlank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
constexpr bool IsJsonDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool EndsValue(char c) { return c == ',' || c == '}' || c == ']'; }

// Most words are numbers such as 12, 0.5 or 1.5e+03, and the library is slow to say so. These have
// too few digits to overflow.
bool IsValidWord(std::string_view word) {
  const char* at = word.data();
  const char* const end = at + word.size();
  const auto take_digits = [&](std::ptrdiff_t most) {
    const char* const first = at;
    while (at != end && IsJsonDigit(*at)) ++at;
    return at > first && at - first <= most;
  };
  const auto take = [&](char c) {
    if (at == end || *at != c) return false;
    ++at;
    return true;
  };
  if ((take('0') || take_digits(20)) && (!take('.') || take_digits(20)) &&
      (!take('e') || ((take('+') || take('-')) && take_digits(2))) && at == end) {
    return true;
  }
  return word.find('\0') == kNowhere && nlohmann::json::accept(word);
}

// Whether `rest`, a line's text after a quote, goes on with another key or closes an object.
bool EndsMember(std::string_view rest) {
  const auto take = [&rest](char c) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \r"), rest.size()));
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  };
  if (take('}')) return take(',') || take('}') || take(']') || rest.empty();
  if (!take(',') || !take('"')) return rest.empty();
  rest.remove_prefix(std::min(rest.find('"'), rest.size()));
  return take('"') && take(':');
}

}  // namespace

void JsonMender::Read(Source source) {
  source_ = std::move(source);
  for (char next = Peek(); !AtEnd(); next = Peek()) {
    if (next != '{') {
      SkipLine(/*stop_at_object=*/true);
    } else if (CopyIfWanted(options_.is_document, 1)) {
      options_.take_document(std::exchange(out_, {}));
    }
  }
}

std::size_t JsonMender::line() const {
  return dropped_lines_ + std::ranges::count(TextFrom(0), '\n') + 1;
}

// It may move `text_`, so no view of that outlasts a call of Has.
bool JsonMender::ReadUpTo(std::size_t index) {
  while (source_ && index >= text_.size()) {
    if (std::max(text_.size(), out_.size()) > options_.most_held_bytes) {
      throw InputError("a string, an object or the space between objects is past the limit of " +
                       FormatBytes(options_.most_held_bytes));
    }
    const std::string_view piece = source_();
    text_ += piece;
    read_once_ += piece.size();
    if (piece.empty()) source_ = nullptr;
  }
  return index < text_.size();
}

// The next character that is not a blank, or 0 at the end.
char JsonMender::Peek() {
  char next = At(position_);
  while (IsJsonBlank(next)) next = At(++position_);
  return next;
}

std::size_t JsonMender::Find(char wanted, std::size_t from) {
  for (; Has(from); from = text_.size()) {
    const std::size_t found = std::string_view(text_).find(wanted, from);
    if (found != kNowhere) return found;
  }
  return kNowhere;
}

std::string_view JsonMender::TextFrom(std::size_t start) const {
  return std::string_view(text_).substr(start, position_ - start);
}

// The budget for going back keeps the time linear.
bool JsonMender::MayReadAgain(std::size_t bytes) {
  read_twice_ += bytes;
  return read_twice_ <= 4 * read_once_;
}

// Waiting for half of the text keeps the copying linear. CopyMember looks one character back.
void JsonMender::DropWhatWasRead() {
  if (position_ <= text_.size() / 2) return;
  --position_;
  dropped_lines_ = line() - 1;
  text_.erase(0, std::exchange(position_, 1));
}

void JsonMender::SkipLine(bool stop_at_object) {
  const std::size_t start = position_++;
  while (!AtEnd() && At(position_) != '\n' && !(stop_at_object && At(position_) == '{')) {
    ++position_;
  }
  row_has_loss_ |= in_row_;
  if (!in_row_) options_.note_loss(TextFrom(start));
}

void JsonMender::Close(char bracket) {
  if (out_.back() == ',') out_.pop_back();
  out_ += bracket;
}

void JsonMender::NoteDamage() {
  if (!damage_.empty()) return;
  damage_ = AtEnd() ? "it is cut short at line " : "it is cut short or damaged at line ";
  damage_ += std::to_string(line());
}

// Each Copy function appends one valid value to `out_`, and returns false if it had to stop before
// the value's end.
// NOLINTBEGIN(misc-no-recursion): CheckJsonNesting bounds the depth.

// Copies an object that may be a program's log message. Unless it is `wanted`, takes it back and
// returns false.
bool JsonMender::CopyIfWanted(const Test& wanted, int depth) {
  const std::size_t start = position_;
  const std::size_t mark = out_.size();
  const bool met_before = met_raw_backslash_;
  const std::size_t rows_before = rows_taken_;
  const bool whole = CopyObject(depth);
  const bool is_wanted = rows_taken_ > rows_before || wanted(std::string_view(out_).substr(mark));
  if (is_wanted && !whole) NoteDamage();
  is_cut_short_ |= is_wanted && !whole && depth == 1;
  if (depth > 1 && (row_has_loss_ || !whole)) options_.note_loss(TextFrom(start));
  // What there is of a document is kept, but half a row would be misread.
  if (is_wanted && (whole || depth == 1)) return true;
  out_.resize(mark);
  met_raw_backslash_ = met_before;
  if (whole) return false;
  // A broken object may have swallowed rows, so go back to its second line.
  const std::string_view swallowed = TextFrom(start);
  const std::size_t line_end = MayReadAgain(swallowed.size()) ? swallowed.find('\n') : kNowhere;
  position_ = start + std::clamp<std::size_t>(line_end, 1, swallowed.size());
  return false;
}

bool JsonMender::CopyValue(int depth) {
  const char first = Peek();
  if (first == '{') return CopyObject(depth + 1);
  if (first == '[') return CopyArray(depth + 1);
  return first == '"' ? CopyString(/*is_value=*/true) : CopyBareWord();
}

bool JsonMender::CopyObject(int depth) {
  CheckJsonNesting(depth);
  out_ += text_[position_++];
  bool whole = true;
  bool is_row = false;
  for (char next = Peek(); whole && next != '}'; next = Peek()) {
    if (AtEnd() || next == '{' || next == ']') {
      whole = false;
    } else if (next == '"') {
      whole = CopyMember(depth, is_row);
    } else if (next == ',') {
      ++position_;
    } else {
      SkipLine(/*stop_at_object=*/false);
    }
  }
  if (whole) ++position_;
  Close('}');
  return whole;
}

bool JsonMender::CopyMember(int depth, bool& is_row) {
  const std::size_t mark = out_.size();
  if (!CopyString(/*is_value=*/false) || Peek() != ':') {
    out_.resize(mark);
    return false;
  }
  const std::string_view key = std::string_view(out_).substr(mark);
  const bool holds_rows = key == options_.rows_key;
  is_row |= key == "\"name\"" || key == "\"iterations\"";
  const std::size_t value = ++position_;
  out_ += ':';
  const char first = Peek();
  if (options_.may_lack_values && (first == ',' || first == '}')) {
    out_ += "null,";
    return true;
  }
  const bool whole = holds_rows && first == '[' ? CopyRows(depth + 1) : CopyValue(depth);
  out_ += ',';
  if (is_row && IsJsonDigit(text_[position_ - 1]) && At(position_) == ',' &&
      IsJsonDigit(At(position_ + 1))) {
    RefuseLocale(Trim(std::string_view(text_).substr(value, position_ + 2 - value)));
  }
  return whole;
}

bool JsonMender::CopyArray(int depth) {
  CheckJsonNesting(depth);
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

// The program runs while this array is written, so anything may stand between its elements.
bool JsonMender::CopyRows(int depth) {
  out_ += text_[position_++];
  bool whole = false;
  for (char next = Peek(); !AtEnd() && !(whole = TakeEndOfRows()); next = Peek()) {
    if (next == '{') {
      CopyRow(depth + 1);
    } else if (next == ',') {
      ++position_;
    } else {
      SkipLine(/*stop_at_object=*/true);
    }
  }
  Close(']');
  return whole;
}

// Where a script has wrapped the document in another object, its rows stay in it.
void JsonMender::CopyRow(int depth) {
  const std::size_t mark = out_.size();
  const bool was_in_row = std::exchange(in_row_, true);
  const bool is_wanted = CopyIfWanted(options_.is_row, depth);
  in_row_ = was_in_row;
  row_has_loss_ &= in_row_;
  if (!is_wanted) return;
  if (depth > 3) {
    out_ += ',';
    return;
  }
  options_.take_row(std::string_view(out_).substr(mark));
  ++rows_taken_;
  out_.resize(mark);
  DropWhatWasRead();
}
// NOLINTEND(misc-no-recursion)

// A bracket in a line of a log is followed neither by a key nor by the document's end.
bool JsonMender::TakeEndOfRows() {
  const std::size_t bracket = position_;
  if (text_[bracket] != ']') return false;
  ++position_;
  if (Peek() == ',') ++position_;
  if (Peek() == '}' || Peek() == '"') return true;
  position_ = bracket;
  return false;
}

// Some writers escape nothing, so what follows a quote tells if it can be the last.
bool JsonMender::MayCloseString(std::size_t quote) {
  std::size_t backslashes = 0;
  while (text_[quote - backslashes - 1] == '\\') ++backslashes;
  std::size_t after = quote + 1;
  if (backslashes % 2 == 1) {
    if (At(after) == ',') ++after;
    return At(after) == '\n' || At(after) == '\r';
  }
  char next = At(after);
  while (next == ' ') next = At(++after);
  return next == ':' || EndsValue(next) || IsJsonBlank(next) || !Has(after);
}

// A value with a raw quote may look like JSON itself: "{"device": "cpu", "bias": 1}(12): run". Of
// the quotes in that line which can end a member, it takes the first outside of the value's braces.
// Otherwise it returns kNowhere.
std::size_t JsonMender::FindEndAmongRawQuotes(std::size_t raw_quote) {
  constexpr std::size_t kFarthest = 4 * kKiB;
  if (!MayReadAgain(0)) return kNowhere;
  Has(raw_quote + kFarthest);
  const std::string_view ahead = std::string_view(text_).substr(0, raw_quote + kFarthest);
  const std::string_view line = ahead.substr(0, ahead.find('\n', position_));
  std::size_t found = kNowhere;
  std::size_t at = position_ + 1;
  for (int open_braces = 0; at < line.size(); ++at) {
    open_braces += static_cast<int>(line[at] == '{') - static_cast<int>(line[at] == '}');
    if (at <= raw_quote || line[at] != '"' || line[at - 1] == '\\') continue;
    if (!EndsMember(line.substr(at + 1))) continue;
    if (open_braces <= 0) return at;
    found = std::min(found, at);
  }
  MayReadAgain(at - position_);
  return found;
}

bool JsonMender::CopyString(bool is_value) {
  const std::size_t start = position_;
  std::size_t quote = Find('"', start + 1);
  if (quote != kNowhere && !MayCloseString(quote)) {
    const bool is_raw = is_value && text_[quote - 1] != '\\';
    const std::size_t end = is_raw ? FindEndAmongRawQuotes(quote) : kNowhere;
    while (end == kNowhere && quote != kNowhere && !MayCloseString(quote)) {
      quote = Find('"', quote + 1);
    }
    if (end != kNowhere) quote = end;
  }
  if (quote == kNowhere) {
    position_ = text_.size();
    out_ += "null";
    return false;
  }
  position_ = quote + 1;
  const std::string_view quoted = TextFrom(start);
  const std::string_view raw = quoted.substr(1, quoted.size() - 2);
  const bool is_plain =
      std::ranges::none_of(raw, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; });
  if (is_plain || (options_.has_escapes && nlohmann::json::accept(quoted))) {
    out_ += quoted;
  } else {
    met_raw_backslash_ |= raw.find('\\') != kNowhere;
    out_ += nlohmann::json(raw).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  return true;
}

bool JsonMender::CopyBareWord() {
  const std::size_t start = position_;
  while (!AtEnd() && !IsJsonBlank(text_[position_]) && !EndsValue(text_[position_])) ++position_;
  const std::size_t length = position_ - start;
  // A number that a line of a log tore apart is not followed by a comma or a bracket.
  const bool whole = length > 0 && EndsValue(Peek());
  const std::string_view word = TextFrom(start).substr(0, length);
  out_ += whole && IsValidWord(word) ? word : "null";
  return whole;
}

void CheckJsonNesting(int depth) {
  constexpr int kMostLevels = 64;
  if (depth <= kMostLevels) return;
  throw InputError("its nesting is deeper than the limit of " + std::to_string(kMostLevels) +
                   " levels");
}

void RefuseLocale(std::string_view number) {
  throw InputError("it was written under a locale with a decimal comma or grouped digits (" +
                   Excerpt(number) +
                   "), so its numbers cannot be trusted. Run the program again with LC_ALL=C");
}

}  // namespace rankbench
