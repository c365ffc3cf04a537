#include "rankbench/tools/compare/read/json_results.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/gbench_json.h"
#include "rankbench/tools/compare/read/json_mender.h"
#include "rankbench/tools/compare/read/json_parser.h"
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
  if (!json) {
    MendedJson mended = MendJson(text);
    file.incomplete = std::move(mended.damage);
    entries.clear();
    json = ParseJson(mended.text, read_row);
    if (!json) throw InputError("its JSON is damaged beyond repair");
  }
  Documents documents;
  documents.Search(*json);
  if (!documents.google_benchmark.empty()) {
    for (const JsonValue* document : documents.google_benchmark) {
      ReadGoogleBenchmark(*document, file);
    }
    file.threaded = std::ranges::any_of(entries, &JsonEntry::threaded);
    file.results = GroupEntries(std::move(entries), *options.names, file.warnings);
    return file;
  }
  if (!documents.nccl_tests.empty()) {
    return ReadNcclJson(documents.nccl_tests, file.incomplete, options);
  }
  if (documents.has_context) throw InputError("it is cut short before its first benchmark");
  return std::nullopt;
}

}  // namespace rankbench::compare
