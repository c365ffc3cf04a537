// Makes valid JSON of what a crashed, chatty or careless program wrote, as a stream. It takes out
// the lines of a log, turns NaN into null, escapes what was left raw in a
// string, and closes a text that stops anywhere. Valid JSON keeps its meaning.
//
//   JsonMender mender({.rows_key = "\"events\"", .take_row = Count, .take_document = Describe});
//   mender.Read([&] { return file.NextPiece(); });

#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace rankbench {

// A document is an outermost object. Most of it is one array of objects, its rows. The mender hands
// these over one by one, and holds only the text since the last one. It leaves UTF-8 unchecked.
class JsonMender {
 public:
  using Source = std::function<std::string_view()>;  // The next piece, or nothing at the end.
  using Test = std::function<bool(std::string_view json)>;
  using Sink = std::function<void(std::string_view text)>;

  struct Options {
    std::string_view rows_key;  // With its quotes.

    // These tell the wanted objects from those in a log. They get JSON without blanks.
    Test is_row = [](std::string_view /*json*/) { return true; };
    Test is_document = [](std::string_view /*json*/) { return true; };

    Sink take_row;
    Sink take_document;  // After its rows, and without them.

    // Gets the text that is left out, or the whole row of which a part is left out.
    Sink note_loss = [](std::string_view /*text*/) {};

    bool has_escapes = true;       // If not, a backslash stands for itself.
    bool may_lack_values = false;  // If so, a key without a value has null, and is no damage.
    std::size_t most_held_bytes = std::numeric_limits<std::size_t>::max();
  };

  explicit JsonMender(Options options) : options_(std::move(options)) {}

  // Throws InputError past a limit, and for numbers with a decimal comma.
  void Read(Source source);

  // If a part of a document or a row is lost: "it is cut short at line 7".
  const std::string& damage() const { return damage_; }

  // Whether a document ends before its last brace, as against having lost a row.
  bool is_cut_short() const { return is_cut_short_; }

  bool met_raw_backslash() const { return met_raw_backslash_; }

 private:
  std::size_t line() const;
  bool Has(std::size_t index) { return index < text_.size() || ReadUpTo(index); }
  bool ReadUpTo(std::size_t index);
  bool AtEnd() { return !Has(position_); }
  char At(std::size_t index) { return Has(index) ? text_[index] : '\0'; }
  char Peek();
  std::size_t Find(char wanted, std::size_t from);
  std::string_view TextFrom(std::size_t start) const;
  bool MayReadAgain(std::size_t bytes);
  void DropWhatWasRead();

  void SkipLine(bool stop_at_object);
  void Close(char bracket);
  void NoteDamage();
  bool CopyIfWanted(const Test& wanted, int depth);
  bool CopyValue(int depth);
  bool CopyObject(int depth);
  bool CopyMember(int depth, bool& is_row);
  bool CopyArray(int depth);
  bool CopyRows(int depth);
  void CopyRow(int depth);
  bool TakeEndOfRows();
  bool MayCloseString(std::size_t quote);
  std::size_t FindEndAmongRawQuotes(std::size_t raw_quote);
  bool CopyString(bool is_value);
  bool CopyBareWord();

  Options options_;
  Source source_;
  std::string text_;  // The input from the last row on.
  std::size_t position_ = 0;
  std::size_t dropped_lines_ = 0;
  std::size_t read_once_ = 0;
  std::size_t read_twice_ = 0;
  std::size_t rows_taken_ = 0;
  std::string out_;
  std::string damage_;
  bool is_cut_short_ = false;
  bool in_row_ = false;
  bool row_has_loss_ = false;
  bool met_raw_backslash_ = false;
};

// These throw InputError: the first past 64 levels, the second always.
void CheckJsonNesting(int depth);
[[noreturn]] void RefuseLocale(std::string_view number);

}  // namespace rankbench
