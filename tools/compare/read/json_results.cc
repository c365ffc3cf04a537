#include "rankbench/tools/compare/read/json_results.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/json_mender.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/choice.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/gbench_json.h"
#include "rankbench/tools/compare/read/json_parser.h"
#include "rankbench/tools/compare/read/log_lines.h"
#include "rankbench/tools/compare/read/nccl_json.h"

namespace rankbench::compare {
namespace {

// A file may hold the output of several programs, and a script may have wrapped them.
struct Documents {
  std::vector<const JsonValue*> google_benchmark;
  std::vector<const JsonValue*> nccl_tests;
  bool has_context = false;

  void Search(const JsonValue& json) {  // NOLINT(misc-no-recursion): ParseJson bounds the depth.
    if (json.contains("schema") && json.contains("verdict")) return;  // Our own report.
    has_context |= Member(Member(json, "context"), "num_cpus").is_number();
    if (Member(json, "benchmarks").is_array()) {
      google_benchmark.push_back(&json);
    } else if (json.contains("nccl_version") && Member(json, "config").contains("ngpus")) {
      nccl_tests.push_back(&json);
    } else if (json.is_structured()) {
      for (const JsonValue& child : json) Search(child);
    }
  }
};

// Keeps the counters that were asked for, those that every comparison uses, and those that
// a family is shown or judged by.
void DropUnusedCounters(const Launch& file, const ReadOptions& options,
                        std::vector<JsonEntry>& entries) {
  std::set<std::string, std::less<>> used = {kNoWork, std::string(kChannels),
                                             std::string(kRankMeanMs), std::string(kP95Ms)};
  used.insert(options.counters.begin(), options.counters.end());
  const auto add = [&](const FamilyInfo& family) {
    for (const CounterInfo& counter : family.counters) {
      if (counter.headline || counter.name == family.judged) used.insert(counter.name);
    }
  };
  add(InfoOf("", {}));  // Of the families that the file does not describe.
  for (const auto& [name, family] : file.families) add(family);
  for (JsonEntry& entry : entries) {
    std::erase_if(entry.counters,
                  [&](const auto& counter) { return !used.contains(counter.first); });
  }
}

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

// As ParseJson, for a text that is not valid. Returns an array of the results that it holds, or
// nothing if it `has_escapes` and yet a backslash is raw.
std::optional<JsonValue> ParseMended(std::string_view text, bool has_escapes,
                                     const std::function<void(JsonRow&)>& read_row,
                                     std::string& damage) {
  constexpr const char* kBeyondRepair = "its JSON is damaged beyond repair";
  JsonValue documents = JsonValue::array();
  std::optional<JsonMender> mender;
  const auto is_in_vain = [&] { return has_escapes && mender->met_raw_backslash(); };
  const auto take_row = [&](std::string_view json) {
    if (!is_in_vain() && !ParseJsonRow(json, read_row)) throw NoResult(kBeyondRepair);
  };
  const auto take_document = [&](std::string_view json) {
    std::optional<JsonValue> document = ParseJson(json, read_row);
    if (!document) throw NoResult(kBeyondRepair);
    documents.push_back(std::move(*document));
  };
  mender.emplace(JsonMender::Options{
      .rows_key = kRowsKey,
      .is_row = [](std::string_view json) { return Contains(json, "\"name\":\""); },
      .is_document = MayHoldJsonResult,
      .take_row = take_row,
      .take_document = take_document,
      .has_escapes = has_escapes});
  mender->Read([&] {
    const std::string_view piece = text.substr(0, kMiB);
    text.remove_prefix(piece.size());
    return piece;
  });
  damage = mender->damage();
  return is_in_vain() ? std::nullopt : std::optional(std::move(documents));
}

}  // namespace

bool MayHoldJsonResult(std::string_view text) {
  return Contains(text, kRowsKey) || Contains(text, kHostKey) || Contains(text, kNcclKey);
}

std::optional<Launch> ReadJsonResults(std::string_view text, const ReadOptions& options) {
  Launch file;
  std::vector<JsonEntry> entries;
  const auto read_row = [&](JsonRow& row) {
    if (auto entry = ReadGoogleBenchmarkRow(row, options)) entries.push_back(std::move(*entry));
  };
  std::optional<JsonValue> json = ParseJson(text, read_row);
  std::string grouped;
  const std::string_view head = text.substr(0, json ? 0 : text.find(kRowsKey));
  if (!TaggedLine::Parse(head.substr(head.rfind('\n') + 1)).tag.empty()) {
    text = grouped = GroupByRank(text);
  }
  // A writer that left one backslash raw left all, also that of "C:\new".
  for (bool has_escapes = true; !json; has_escapes = false) {
    entries.clear();
    json = ParseMended(text, has_escapes, read_row, file.incomplete);
  }
  Documents documents;
  documents.Search(*json);
  if (!documents.google_benchmark.empty()) {
    for (const JsonValue* document : documents.google_benchmark) {
      ReadGoogleBenchmark(*document, file);
    }
    if (!options.all_counters) DropUnusedCounters(file, options, entries);
    file.threaded = std::ranges::any_of(entries, &JsonEntry::threaded);
    file.results = GroupEntries(std::move(entries), *options.names, file.warnings);
    return file;
  }
  if (!documents.nccl_tests.empty()) {
    return ReadNcclJson(documents.nccl_tests, file.incomplete, options);
  }
  if (documents.has_context) throw NoResult("it is cut short before its first benchmark");
  return std::nullopt;
}

}  // namespace rankbench::compare
