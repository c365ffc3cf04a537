#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/read/nccl_run.h"

namespace rankbench::compare {

// Reads the rows under one header of a log of nccl-tests. A row is printed in three pieces, and
// any other output may come between them, even without a blank in front.
class NcclTable {
 public:
  // Empty unless `words` are the names of the columns. The line above them names the halves.
  static std::optional<NcclTable> FromHeader(std::span<const std::string_view> words,
                                             bool in_place_first);

  // For an excerpt without a header. Empty unless `words` are a whole row with both halves.
  static std::optional<NcclTable> FromRow(std::span<const std::string_view> words);

  // Whether `words` begin with a size, a count and a type that nccl-tests has.
  static bool BeginsLikeRow(std::span<const std::string_view> words);

  // Takes the cells on one line, and adds the row to `run` once it is whole. The words point
  // into one string.
  void Feed(std::span<const std::string_view> words, std::size_t line, NcclRun& run);

  // Gives up a row that is still incomplete. Returns the lines on which rows were lost.
  std::vector<std::size_t> Close(NcclRun& run);

 private:
  enum class Column {
    kSize,
    kCount,
    kType,
    kReduction,
    kRoot,
    kTime,
    kCpuTime,
    kAlgbw,
    kBusbw,
    kWrong,
    kError,
    kIterationFigure,  // One of those that -I adds.
    kOther,            // Any word, such as RCCL's "RING".
  };

  static Column ColumnNamed(std::string_view word);
  static bool Fits(Column column, std::string_view cell);
  static std::string_view CellBeforeLog(Column column, std::string_view word);

  std::size_t Take(std::span<const std::string_view> words, NcclRun& run);
  void SkipBlankHalf();
  void Emit(NcclRun& run);
  void Abandon(NcclRun& run);

  std::vector<Column> columns_;
  double seconds_per_unit_ = 1e-6;
  bool in_place_first_ = false;
  std::vector<std::string> cells_;  // Of the row so far.
  std::size_t row_line_ = 0;
  std::vector<std::size_t> torn_lines_;
};

}  // namespace rankbench::compare
