#include "rankbench/tools/compare/read/log_lines.h"

#include <algorithm>
#include <array>

#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/text_file.h"

namespace rankbench::compare {
namespace {

constexpr std::size_t kLongestLine = 64 * kKiB;

std::size_t TagLength(std::string_view line) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kLongestTag = 128;
  const std::string_view start = line.substr(0, kLongestTag);
  if (start.starts_with('[')) {
    const std::size_t close = start.find(']');
    if (close == std::string_view::npos) return 0;
    for (const std::string_view stream : {"]<stdout>:", "]<stderr>:"}) {
      if (start.substr(close).starts_with(stream)) return close + stream.size();
    }
    const bool is_rank = close > 1 && start.find_first_not_of(kDigits, 1) == close;
    return is_rank && start.substr(close).starts_with("] ") ? close + 2 : 0;
  }
  const std::size_t digits = start.find_first_not_of(' ');
  const std::size_t colon = start.find_first_not_of(kDigits, digits);
  return colon != std::string_view::npos && colon > digits && start.substr(colon).starts_with(": ")
             ? colon + 2
             : 0;
}

std::string WithoutStyling(std::string line) {
  constexpr std::string_view kColour = "\x1b[";
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  if (!Contains(line, kColour) && !Contains(line, kNoBreakSpace)) return line;
  std::string plain;
  for (std::string_view rest = line; !rest.empty();) {
    if (rest.starts_with(kColour)) {
      rest.remove_prefix(std::min(rest.find_first_not_of("0123456789;", 2), rest.size() - 1) + 1);
    } else if (rest.starts_with(kNoBreakSpace)) {
      plain += ' ';
      rest.remove_prefix(kNoBreakSpace.size());
    } else {
      plain += rest.front();
      rest.remove_prefix(1);
    }
  }
  return plain;
}

}  // namespace

TaggedLine TaggedLine::Parse(std::string_view line) {
  TaggedLine tagged{.tag = line.substr(0, TagLength(line))};
  line.remove_prefix(tagged.tag.size());
  // After a blank, "[0] " is more likely the program's own text.
  const bool unmistakable = tagged.tag.ends_with(">:");
  while (tagged.tag.starts_with('[') && Contains(line, tagged.tag)) {
    const std::size_t at = line.find(tagged.tag);
    const bool keep = !unmistakable && at > 0 && line[at - 1] == ' ';
    tagged.text += line.substr(0, keep ? at + tagged.tag.size() : at);
    line.remove_prefix(at + tagged.tag.size());
  }
  tagged.text += line;
  return tagged;
}

Reporter WhoReportsACrash(std::string_view line) {
  constexpr auto kOfProgram =
      std::to_array<std::string_view>({"NCCL failure", "CUDA failure", "Cuda failure",
                                       "HIP failure", "Test failure", "Test timeout"});
  // Open MPI, MPICH, Slurm and shells.
  constexpr auto kOfLauncher = std::to_array<std::string_view>(
      {"on signal", "non-zero", "BAD TERMINATION", "CANCELLED", "srun: error", "slurmstepd: error",
       "Node failure on", "Segmentation fault", "core dumped", "Killed"});
  const auto is_there = [&](std::string_view sign) { return Contains(line, sign); };
  // NCCL itself warns of failures that it recovers from.
  if (is_there("NCCL WARN") || is_there("NCCL INFO")) return Reporter::kNobody;
  if (std::ranges::any_of(kOfProgram, is_there)) return Reporter::kProgram;
  return std::ranges::any_of(kOfLauncher, is_there) ? Reporter::kLauncher : Reporter::kNobody;
}

void LogLines::Add(std::string_view piece) {
  while (!piece.empty()) {
    const auto* end = std::ranges::find_if(piece, [](char c) { return c == '\n' || c == '\r'; });
    const auto length = static_cast<std::size_t>(end - piece.begin());
    line_ += piece.substr(0, std::min(length, kLongestLine - line_.size()));
    if (end == piece.end()) return;
    const bool completes_crlf = previous_end_ == '\r' && *end == '\n' && line_.empty();
    if (!completes_crlf) Flush();
    previous_end_ = *end;
    piece.remove_prefix(length + 1);
  }
}

void LogLines::Flush() {
  ++finished_lines_;
  if (line_.empty()) return;
  read_(ValidUtf8(TaggedLine::Parse(WithoutStyling(line_)).text), finished_lines_);
  line_.clear();
}

}  // namespace rankbench::compare
