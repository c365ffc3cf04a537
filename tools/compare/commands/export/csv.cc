#include "rankbench/common/base/csv.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/report/escape.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/commands/export/formats.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// In the order of Status.
constexpr auto kStatusCells = std::to_array<const char*>({"measured", "skipped", "failed"});

std::string NumberCell(double value) {
  return std::isfinite(value) ? Format("{:.15g}", value) : "";
}

std::string CsvField(std::string_view cell) { return CsvCell(EscapeTerminal(cell)); }

// Takes cells by the names of their columns, which stand in the order of their first appearance.
class CsvLines {
 public:
  // Where the line has another value in `column` already, `prefix` goes before the column's name.
  // So the counter "ranks" shares the column of the axis "ranks", but a counter "name" gets its
  // own.
  void Put(std::string column, std::string_view value, std::string_view prefix = "context_") {
    const std::string field = CsvField(value);
    for (;; column.insert(0, prefix)) {
      const std::size_t index = columns_.try_emplace(column, columns_.size()).first->second;
      if (cells_.try_emplace(index, field).first->second == field) return;
    }
  }

  void EndLine() {
    std::vector<std::string> fields(columns_.size());
    for (auto& [index, field] : std::exchange(cells_, {})) fields[index] = std::move(field);
    lines_.emplace_back(Join(fields, ","), fields.size());
  }

  std::string Write() const {
    if (lines_.empty()) throw InputError("every run ended before its first benchmark");
    std::vector<std::string> header(columns_.size());
    for (const auto& [name, index] : columns_) header[index] = CsvField(name);
    std::string text = Join(header, ",") + '\n';
    for (const auto& [line, fields] : lines_) {
      text.append(line).append(header.size() - fields, ',') += '\n';
    }
    return text;
  }

 private:
  std::map<std::string, std::size_t> columns_;
  std::map<std::size_t, std::string> cells_;                // Of the line that is being filled.
  std::vector<std::pair<std::string, std::size_t>> lines_;  // With the columns known by then.
};

void PutBenchmark(const Row& result, CsvLines& lines) {
  const bool measured = result.status == Status::kMeasured;
  lines.Put("name", result.name.text());
  lines.Put("family", result.name.family());
  lines.Put("variant", Join(result.name.variants(), "/"));
  lines.Put("status", kStatusCells.at(static_cast<std::size_t>(result.status)));
  lines.Put("note", result.note);
  lines.Put("seconds", NumberCell(measured ? result.seconds : kAbsent));
  lines.Put("variation", NumberCell(result.variation.value_or(kAbsent)));
}

}  // namespace

std::string WriteTidyCsv(const std::vector<Launch>& launches,
                         const std::vector<std::string>& more_context) {
  CsvLines lines;
  for (const Launch& launch : launches) {
    // Spreadsheets take this form for a date, but not one with a time zone.
    const std::string date =
        Format("{}:{:02.0f}", FormatDate(*launch.date), std::fmod(*launch.date, 60));
    for (const Row& result : launch.rows) {
      lines.Put("file", launch.path);
      lines.Put("date", date);
      lines.Put("complete", launch.incomplete.empty() ? "true" : "false");
      lines.Put("host_names", HostOf(launch));
      for (const auto key : kExportedContext) {
        lines.Put(std::string(key), ValueOf(launch.context, key));
      }
      PutBenchmark(result, lines);
      for (const std::string& key : more_context) lines.Put(key, ValueOf(launch.context, key));
      for (const auto& [axis, value] : result.name.parameters()) lines.Put(axis, value, "axis_");
      for (const auto& [counter, value] : result.counters) {
        lines.Put(counter, NumberCell(value), "counter_");
      }
      lines.EndLine();
    }
  }
  return lines.Write();
}

}  // namespace rankbench::compare
