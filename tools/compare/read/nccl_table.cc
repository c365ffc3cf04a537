#include "rankbench/tools/compare/read/nccl_table.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

constexpr auto kTypes = std::to_array<std::string_view>(
    {"int8", "uint8", "int32", "uint32", "int64", "uint64", "half", "float", "double", "bfloat16",
     "f8e4m3", "f8e5m2", "char", "int"});
constexpr auto kReductions =
    std::to_array<std::string_view>({"sum", "prod", "max", "min", "avg", "mulsum", "none"});

bool IsNumber(std::string_view word) { return ParseNumber<double>(word).has_value(); }
bool IsWhole(std::string_view word) { return ParseNumber<std::size_t>(word).has_value(); }

std::string_view KnownStart(std::string_view word, std::span<const std::string_view> known) {
  const auto found =
      std::ranges::find_if(known, [&](std::string_view start) { return word.starts_with(start); });
  return found == known.end() ? std::string_view() : *found;
}

bool StartsWithSize(std::span<const std::string_view> words) {
  if (words.size() < 3 || !IsWhole(words[0]) || !IsWhole(words[1])) return false;
  return *ParseNumber<std::size_t>(words[0]) >= *ParseNumber<std::size_t>(words[1]);
}

// Newer versions may have types that we do not know.
bool StartsRow(std::span<const std::string_view> words) {
  return NcclTable::BeginsLikeRow(words) ||
         (StartsWithSize(words) && !IsNumber(words[2]) && words.size() > 6 && IsNumber(words[6]));
}

// A size that has lost its first digits is no multiple of the count. Neither is that of alltoallv,
// but it still gives the bandwidth.
bool IsWholeSize(const NcclMeasurement& measurement, std::size_t count, const NcclRun& run) {
  return count == 0 || measurement.bytes % count == 0 || Contains(run.program, "alltoallv") ||
         measurement.Yields(measurement.algbw, 1, /*slack=*/0.01);
}

}  // namespace

NcclTable::Column NcclTable::ColumnNamed(std::string_view word) {
  if (word == "size" || word == "bytes") return Column::kSize;
  if (word == "count" || word == "N") return Column::kCount;
  if (word == "type") return Column::kType;
  if (word == "redop" || word == "op") return Column::kReduction;
  if (word == "root") return Column::kRoot;
  if (word == "time") return Column::kTime;
  if (word == "cputime") return Column::kCpuTime;
  if (word == "algbw") return Column::kAlgbw;
  if (word == "busbw") return Column::kBusbw;
  if (word == "wrong") return Column::kWrong;
  if (word == "error" || word == "res") return Column::kError;
  return word.starts_with("i_") ? Column::kIterationFigure : Column::kOther;
}

bool NcclTable::BeginsLikeRow(std::span<const std::string_view> words) {
  return StartsWithSize(words) && !KnownStart(words[2], kTypes).empty();
}

std::optional<NcclTable> NcclTable::FromHeader(std::span<const std::string_view> words,
                                               bool in_place_first) {
  NcclTable table;
  for (const std::string_view word : words) {
    if (word != "timestamp") table.columns_.push_back(ColumnNamed(word));
  }
  const auto count = [&](Column column) { return std::ranges::count(table.columns_, column); };
  const auto halves = count(Column::kTime) + count(Column::kCpuTime);
  constexpr std::array kFirst = {Column::kSize, Column::kCount, Column::kType};
  if (table.columns_.size() < 6 ||
      !std::equal(kFirst.begin(), kFirst.end(), table.columns_.begin()) || halves < 1 ||
      halves > 2 || count(Column::kSize) > 1) {
    return std::nullopt;
  }
  if (words[0] == "bytes") table.seconds_per_unit_ = 1e-3;
  table.in_place_first_ = in_place_first;
  return table;
}

std::optional<NcclTable> NcclTable::FromRow(std::span<const std::string_view> words) {
  if (!BeginsLikeRow(words) || words.size() < 4) return std::nullopt;
  const bool has_reduction = Fits(Column::kReduction, words[3]);
  const auto rest = words.subspan(has_reduction ? 4 : 3);
  const auto figures = std::ranges::find_if_not(
                           rest, [](std::string_view word) { return Fits(Column::kWrong, word); }) -
                       rest.begin();
  if (figures != 8 && figures != 9) return std::nullopt;
  const std::string_view time = rest[figures - 8];
  const std::string_view check = rest[figures - 5];
  // Only the versions that gave milliseconds printed three decimals.
  const bool in_milliseconds = time.size() > 4 && time[time.size() - 4] == '.';
  const std::string header = Format(
      "{0} count type {1} {2} time algbw busbw {3} time algbw busbw {3}",
      in_milliseconds ? "bytes" : "size", has_reduction ? "redop" : "", figures == 9 ? "root" : "",
      Contains(check, "e") && !Contains(check, ".") ? "error" : "wrong");
  return FromHeader(Words(header), false);
}

bool NcclTable::Fits(Column column, std::string_view cell) {
  switch (column) {
    case Column::kSize:
    case Column::kCount:
      return IsWhole(cell);
    case Column::kType:
      return cell.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string_view::npos;
    case Column::kReduction:
      return std::ranges::count(kReductions, cell) > 0;
    case Column::kRoot:
      return ParseNumber<int>(cell).has_value();
    case Column::kTime:
    case Column::kCpuTime:
      return IsNumber(cell);
    case Column::kOther:
      return !Contains(cell, ":");
    default:
      return IsNumber(cell) || cell == "N/A";
  }
}

// The cell at the start of a word such as "-1node7:12:12", where a line of NCCL's log follows
// without a blank. Empty where its end is in doubt, since a host's name may start with a digit.
std::string_view NcclTable::CellBeforeLog(Column column, std::string_view word) {
  constexpr auto kRoots = std::to_array<std::string_view>({"-1", "0"});
  constexpr auto kPassed = std::to_array<std::string_view>({"N/A", "0"});
  constexpr std::size_t kErrorLength = std::string_view("1e-07").size();

  switch (column) {
    case Column::kType:
      return KnownStart(word, kTypes);
    case Column::kReduction:
      return KnownStart(word, kReductions);
    case Column::kRoot:
      return KnownStart(word, kRoots);
    case Column::kError:
      return word.size() > kErrorLength && word[1] == 'e' && IsNumber(word.substr(0, kErrorLength))
                 ? word.substr(0, kErrorLength)
                 : KnownStart(word, std::span(kPassed).first(1));
    case Column::kWrong:
      return KnownStart(word, kPassed);
    case Column::kIterationFigure:
    case Column::kOther:
      return word.substr(0, word.find_first_not_of("0123456789."));
    default:
      return {};
  }
}

// A run that measures only the second half prints blanks in place of the first.
void NcclTable::SkipBlankHalf() {
  const auto is_time = [](Column column) {
    return column == Column::kTime || column == Column::kCpuTime;
  };
  const auto rest = std::span(columns_).subspan(cells_.size());
  const auto second = std::ranges::find_if(rest.subspan(1), is_time);
  if (is_time(rest.front()) && second != rest.end()) {
    cells_.resize(cells_.size() + (second - rest.begin()));
  }
}

// Returns how many words were whole cells.
std::size_t NcclTable::Take(std::span<const std::string_view> words, NcclRun& run) {
  constexpr std::ptrdiff_t kHalfWidth = 32;
  std::size_t taken = 0;
  while (taken < words.size() && cells_.size() < columns_.size()) {
    if (taken > 0 && words.size() - taken == 4 &&
        words[taken].begin() - words[taken - 1].end() >= kHalfWidth) {
      SkipBlankHalf();
    }
    const Column column = columns_[cells_.size()];
    const std::string_view word = words[taken];
    if (Fits(column, word)) {
      cells_.emplace_back(word);
      ++taken;
    } else if (column == Column::kReduction && IsNumber(word)) {
      cells_.emplace_back();  // Some versions leave it blank.
    } else {
      const std::string_view cell = taken > 0 ? CellBeforeLog(column, word) : "";
      if (!cell.empty()) cells_.emplace_back(cell);
      const bool is_torn_number =
          taken > 0 && cell.empty() && (IsDigit(word.front()) || word.front() == '-');
      if (is_torn_number) Abandon(run);
      break;
    }
  }
  return taken;
}

void NcclTable::Feed(std::span<const std::string_view> words, std::size_t line, NcclRun& run) {
  if (StartsRow(words)) {
    Abandon(run);
    row_line_ = line;
  } else if (cells_.empty()) {
    if (run.has_footer) return;
    // The rest of a row whose start is lost.
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(words, IsNumber));
    const bool is_rest = numbers > 2 && numbers > words.size() / 2 && !Contains(words.front(), ":");
    if (is_rest && (torn_lines_.empty() || torn_lines_.back() != row_line_)) {
      torn_lines_.push_back(row_line_ = line);
    }
    return;
  }
  const std::size_t before = cells_.size();
  const std::span<const std::string_view> rest = words.subspan(Take(words, run));
  if (cells_.empty()) return;
  if (before > 0 && cells_.size() - before < 3 && !rest.empty() && !Contains(rest.front(), ":")) {
    cells_.resize(before);  // A line such as "2 more processes have sent a message".
  } else if (cells_.size() == columns_.size()) {
    if (!rest.empty() && (IsNumber(rest.front()) || rest.front() == "N/A")) return Abandon(run);
    if (rest.size() == 2 && IsDigit(rest[0].front()) && Contains(rest[1], ":")) {
      run.context.emplace("date", Format("{} {}", rest[0], rest[1]));
    }
    Emit(run);
  }
}

void NcclTable::Emit(NcclRun& run) {
  NcclMeasurement common;
  std::vector<NcclMeasurement> halves;
  bool in_place = in_place_first_;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    const std::string& cell = cells_[i];
    NcclMeasurement& current = halves.empty() ? common : halves.back();
    switch (columns_[i]) {
      case Column::kSize:
        common.bytes = *ParseNumber<std::size_t>(cell);
        break;
      case Column::kType:
        common.type = cell;
        break;
      case Column::kReduction:
        common.reduction = cell;
        break;
      case Column::kRoot:
        common.root = ParseNumber<int>(cell).value_or(-1);
        break;
      case Column::kTime:
      case Column::kCpuTime:
        if (!cell.empty()) {
          NcclMeasurement& half = halves.emplace_back(common);
          half.in_place = in_place;
          half.timed_on_cpu = columns_[i] == Column::kCpuTime;
          if (!half.timed_on_cpu) half.seconds = Printed::Parse(cell, seconds_per_unit_);
        }
        in_place = !in_place;
        break;
      case Column::kAlgbw:
        current.algbw = Printed::Parse(cell);
        break;
      case Column::kBusbw:
        current.busbw = Printed::Parse(cell);
        break;
      case Column::kWrong:
        current.wrong = ParseNumber<double>(cell).value_or(0);
        break;
      case Column::kError:
        current.error = ParseNumber<double>(cell).value_or(0);
        break;
      default:
        break;
    }
  }
  if (IsWholeSize(halves.at(0), *ParseNumber<std::size_t>(cells_[1]), run)) {
    run.measurements.insert(run.measurements.end(), halves.begin(), halves.end());
  } else {
    torn_lines_.push_back(row_line_);
  }
  cells_.clear();
}

// A row that lacks only columns of no use to us is whole.
void NcclTable::Abandon(NcclRun& run) {
  if (cells_.empty()) return;
  const auto rest = std::span(columns_).subspan(cells_.size());
  if (!rest.empty() && std::ranges::count(rest, Column::kOther) == std::ssize(rest)) {
    return Emit(run);
  }
  torn_lines_.push_back(row_line_);
  cells_.clear();
}

std::vector<std::size_t> NcclTable::Close(NcclRun& run) {
  Abandon(run);
  return std::exchange(torn_lines_, {});
}

}  // namespace rankbench::compare
