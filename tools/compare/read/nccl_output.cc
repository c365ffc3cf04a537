#include "rankbench/tools/compare/read/nccl_output.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/log_lines.h"

namespace rankbench::compare {
namespace {

using Line = std::span<const std::string_view>;

std::string_view WordAfter(Line words, std::string_view key) {
  const auto found = std::ranges::find(words, key);
  return words.end() - found > 1 ? found[1] : std::string_view();
}

int NumberAfter(std::string_view line, std::string_view key, int otherwise) {
  const std::string_view rest = TextAfter(line, key);
  return ParseNumber<int>(rest.substr(0, rest.find(' '))).value_or(otherwise);
}

bool NamesHalf(std::string_view word) { return word == "out-of-place" || word == "in-place"; }

}  // namespace

std::string_view TextAfter(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  return at == std::string_view::npos ? std::string_view() : Trim(line.substr(at + key.size()));
}

bool NcclOutput::BeginsComment(Line words) {
  using Start = std::pair<std::string_view, std::string_view>;
  constexpr auto kStarts = std::to_array<Start>({{"nccl-tests", "version"},
                                                 {"rccl-tests", "version"},
                                                 {"Collective", "test"},
                                                 {"Blocking", "Enabled:"},
                                                 {"size", "count"},
                                                 {"bytes", "N"},
                                                 {"Avg", "bus"}});
  if (NamesHalf(words[0]) || words[0] == "nThread") return true;
  if (words.size() < 4) return false;
  return std::ranges::count(kStarts, Start(words[0], words[1])) > 0 ||
         (words[0] == "Out" && words[2] == "bounds") ||
         (words[0] == "Rank" && !WordAfter(words, "device").empty());
}

void NcclOutput::Read(Line words, std::size_t line, std::string_view date) {
  if (words.empty()) return;
  const std::string_view text(words.front().begin(), words.back().end());
  if (!ReadPreamble(text, words) && !ReadHeader(words, line) && !ReadFooter(text)) {
    ReadRow(words, line);
  }
  if (!date.empty() && !runs_.empty()) runs_.back().context.emplace("date", date);
}

void NcclOutput::WatchForCrash(std::string_view line) {
  if (runs_.empty()) return;
  NcclRun& run = runs_.back();
  const Reporter reporter = WhoReportsACrash(line);
  // After a footer that says FAILED, each process says so again as it exits.
  const bool repeats_footer = (run.wrong_data || run.too_slow) && Contains(line, "Test failure");
  if (reporter == Reporter::kNobody || repeats_footer) return;
  std::string& first = reporter == Reporter::kProgram ? run.crash : run.launcher_error;
  if (first.empty()) first = Trim(line);
}

void NcclOutput::Finish(std::vector<NcclRun>& runs, Warnings& warnings) {
  CloseTable();
  std::ranges::move(runs_, std::back_inserter(runs));
  if (!torn_lines_.empty()) {
    warnings.push_back(Format("left out {} torn or cut short, at line {}",
                              Count(torn_lines_.size(), "row"), Excerpt(Join(torn_lines_, ", "))));
  }
  if (!lost_tables_.empty()) {
    warnings.push_back(Format("left out {} with unknown columns or with no whole row, at line {}",
                              Count(lost_tables_.size(), "table"),
                              Excerpt(Join(lost_tables_, ", "))));
  }
}

// The first line of a preamble after a table starts the next run.
NcclRun& NcclOutput::BeginPreamble() {
  if (!in_preamble_) {
    CloseTable();
    runs_.emplace_back();
    in_preamble_ = true;
  }
  return runs_.back();
}

void NcclOutput::OpenTable(NcclTable table, std::size_t line) {
  BeginPreamble();
  table_ = std::move(table);
  table_line_ = line;
  in_preamble_ = false;
}

void NcclOutput::CloseTable() {
  if (!table_) return;
  NcclRun& run = runs_.back();
  const std::vector<std::size_t> torn = table_->Close(run);
  for (const std::size_t line : torn) torn_lines_.push_back(std::to_string(line));
  if (torn.empty() && run.measurements.empty() && run.crash.empty()) {
    lost_tables_.push_back(std::to_string(table_line_));
  }
  table_.reset();
}

bool NcclOutput::ReadPreamble(std::string_view line, Line words) {
  if ((words[0] == "nccl-tests" || words[0] == "rccl-tests") &&
      !WordAfter(words, "version").empty()) {
    Context& context = BeginPreamble().context;
    const std::string library(words[0].substr(0, 4));
    context[library + "_tests_version"] = WordAfter(words, "version");
    if (const int code = NumberAfter(line, library + "-library=", 0); code > 0) {
      context[library + "_version"] = FormatNcclVersion(code);
    }
  } else if (const auto program = TextAfter(line, "Collective test starting:"); !program.empty()) {
    if (in_preamble_ && !runs_.back().program.empty()) in_preamble_ = false;  // It had no table.
    BeginPreamble().program = program;
  } else if (words[0] == "nThread" && !WordAfter(words, "nGpus").empty()) {
    NcclRun& run = BeginPreamble();
    run.iterations = NumberAfter(TextAfter(line, "warmup iters:"), "iters:", 1);
    run.aggregated = NumberAfter(line, "agg iters:", 1);
    run.graph = NumberAfter(line, "graph:", 0) > 0;
    run.devices.clear();
  } else if (words[0] == "Blocking" && Contains(line, "Blocking Enabled") && in_preamble_) {
    runs_.back().blocking = true;
  } else {
    return words[0] == "Rank" && ReadDevice(line, words);
  }
  return true;
}

// "Rank 0 Group 0 Pid 7 on node device 0 [0000:1b:00] NVIDIA H100"; older logs say less.
bool NcclOutput::ReadDevice(std::string_view line, Line words) {
  const int rank = NumberAfter(line, "Rank", -1);
  const std::string_view address = TextAfter(line, "[");
  if (rank < 0 || WordAfter(words, "device").empty() || !Contains(address, "]")) return false;
  BeginPreamble().devices[rank] = {.group = NumberAfter(line, "Group", 0),
                                   .host = std::string(WordAfter(words, "on")),
                                   .number = std::string(WordAfter(words, "device")),
                                   .bus = std::string(address.substr(0, address.find(']'))),
                                   .model = std::string(TextAfter(address, "]"))};
  return true;
}

bool NcclOutput::ReadHeader(Line words, std::size_t line) {
  if (NamesHalf(words[0])) {
    halves_in_place_.clear();
    for (const std::string_view word : words) {
      if (NamesHalf(word)) halves_in_place_.push_back(word == "in-place");
    }
    return true;
  }
  const auto halves = std::ranges::count(words, "busbw");
  if (halves == 0 || std::ranges::count(words, "algbw") == 0) return false;
  // An excerpt may have lost the start of the line above.
  const bool in_place_first = std::ssize(halves_in_place_) >= halves && halves_in_place_.front();
  halves_in_place_.clear();
  if (auto table = NcclTable::FromHeader(words, in_place_first)) {
    OpenTable(std::move(*table), line);
  } else {
    CloseTable();
    lost_tables_.push_back(std::to_string(line));
  }
  return true;
}

bool NcclOutput::ReadFooter(std::string_view line) {
  if (runs_.empty()) return false;
  NcclRun& run = runs_.back();
  if (const auto program = TextAfter(line, "Collective test concluded:"); !program.empty()) {
    run.program = program;
    return true;
  }
  const bool checks_data = Contains(line, "Out of bounds values");
  if (!checks_data && !Contains(line, "Avg bus bandwidth")) return false;
  run.has_footer = true;
  (checks_data ? run.wrong_data : run.too_slow) |= Contains(line, "FAILED");
  return true;
}

void NcclOutput::ReadRow(Line words, std::size_t line) {
  if (!table_ && NcclTable::BeginsLikeRow(words)) {
    if (auto table = NcclTable::FromRow(words)) {
      OpenTable(std::move(*table), line);
    } else {
      torn_lines_.push_back(std::to_string(line));
    }
  }
  if (table_) table_->Feed(words, line, runs_.back());
}

}  // namespace rankbench::compare
