#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/read/nccl_run.h"
#include "rankbench/tools/compare/read/nccl_table.h"

namespace rankbench::compare {

// Reads the runs that one job printed, line by line: preamble, table and footer.
class NcclOutput {
 public:
  // Whether `words` begin a line that nccl-tests prints, other than a row.
  static bool BeginsComment(std::span<const std::string_view> words);

  // `words` are those of a line without any prefix and any "#". They point into one string. `date`
  // is that of the prefix, if it has one.
  void Read(std::span<const std::string_view> words, std::size_t line, std::string_view date);

  // Takes note of a line that reports a crash.
  void WatchForCrash(std::string_view line);

  // Appends the runs, and warns of all that could not be read.
  void Finish(std::vector<NcclRun>& runs, Warnings& warnings);

 private:
  NcclRun& BeginPreamble();
  void OpenTable(NcclTable table, std::size_t line);
  void CloseTable();
  bool ReadPreamble(std::string_view line, std::span<const std::string_view> words);
  bool ReadDevice(std::string_view line, std::span<const std::string_view> words);
  bool ReadHeader(std::span<const std::string_view> words, std::size_t line);
  bool ReadFooter(std::string_view line);
  void ReadRow(std::span<const std::string_view> words, std::size_t line);

  std::vector<NcclRun> runs_;
  std::optional<NcclTable> table_;
  std::size_t table_line_ = 0;
  bool in_preamble_ = false;
  std::vector<bool> halves_in_place_;  // As the line above the next header names them.
  std::vector<std::string> torn_lines_;
  std::vector<std::string> lost_tables_;
};

// What follows `key` in `line`, without blanks around it.
std::string_view TextAfter(std::string_view line, std::string_view key);

}  // namespace rankbench::compare
