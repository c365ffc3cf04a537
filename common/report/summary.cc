#include "rankbench/common/report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/report/tables.h"

namespace rankbench {
namespace {

// A screen has 24 lines. The counts take two of them, and the shell's prompt one. The empty line
// above the summary may scroll away.
constexpr std::ptrdiff_t kMostSummaryLines = 22;

constexpr std::string_view kSkippedRemark = "Skipped";

struct Peak {
  Name row;
  std::string value;
  ShareOfLimit share;

  const std::string& family() const { return row.family(); }
};

// What the other three columns leave of a line. A longer name is given without its parameters.
constexpr std::size_t kMostRowColumns = 44;

std::string RenderRow(const Name& name) {
  const auto bytes = name.Number("bytes");
  const std::string row = RenderVariant(name) + ' ' + (bytes ? FormatBytes(*bytes) : "");
  return row.size() > kMostRowColumns ? Join(name.variants(), "/") : std::string(Trim(row));
}

// The best value of a headline counter, by preference one that has a limit. A file does not keep
// the order of the counters, so among equals the name decides. Of a counter that the gate judges in
// place of the time, such as memory, the worst value says most.
std::optional<Peak> PeakOf(std::span<const Row> rows, const FamilyInfo& family,
                           const Context& context) {
  std::vector<CounterInfo> counters = family.counters;
  std::ranges::sort(counters, {}, [](const CounterInfo& counter) {
    return std::pair(counter.limits.empty(), counter.name);
  });
  for (const CounterInfo& described : counters) {
    if (!described.headline) continue;
    const CounterInfo counter = family.Counter(described.name);
    const auto merit = [&](const Row& row) {
      const auto value = row.status == Status::kMeasured ? row.Counter(counter.name) : std::nullopt;
      const bool least_leads =
          (counter.better == Better::kLower) != (counter.name == family.judged);
      return value && least_leads ? std::optional(-*value) : value;
    };
    const Row& best = *std::ranges::max_element(rows, {}, merit);
    if (!merit(best)) continue;

    // Where two headlines have one unit, as algbw and busbw do, the unit does not say which it is.
    const auto is_rival = [&](const CounterInfo& other) {
      return other.headline && other.name != counter.name && other.unit == counter.unit &&
             best.Counter(other.name);
    };
    const bool is_named = counter.unit.empty() || std::ranges::any_of(family.counters, is_rival);
    const std::string value = RenderCounter(best, counter.name) + ' ' + counter.unit;
    return Peak{best.name, (is_named ? counter.title + ' ' : "") + value,
                RenderShareOfLimit(best, counter, context)};
  }
  return std::nullopt;
}

// For a family whose answer is a time, such as that of a replayed step.
std::vector<Peak> TimesOf(std::span<const Row> rows) {
  constexpr std::size_t kMostListed = 2;
  std::vector<const Row*> timed;
  for (const Row& row : rows) {
    if (row.status == Status::kMeasured && !IsOnlyLocal(row)) timed.push_back(&row);
  }
  const bool lists_all = timed.size() <= kMostListed;
  if (!lists_all) timed = {std::ranges::max(timed, {}, &Row::seconds)};
  std::vector<Peak> times;
  times.reserve(timed.size());
  for (const Row* row : timed) {
    const std::string time = (lists_all ? "" : "longest ") + FormatSeconds(row->seconds);
    times.push_back({row->name, time});
  }
  return times;
}

Table TableOfPeaks(const std::vector<Peak>& peaks) {
  Table table{.columns = {{"family", kLeft}, {"peak"}, {"of limit"}, {"at", kLeft}}, .keys = 1};
  for (const Peak& peak : peaks) {
    table.rows.push_back(
        {{peak.family(), peak.value, peak.share.share + peak.share.limit, RenderRow(peak.row)}});
  }
  return table;
}

// The first part of a name after the family, or all of a short one.
std::string RenderBriefly(const Name& name) {
  const Name rest = Without(name, {{"bytes"}, {"ranks"}});
  if (rest.variants().size() + rest.parameters().size() < 2) return RenderRow(name);
  if (!rest.variants().empty()) return rest.variants().front();
  return rest.parameters().front().first + ':' + rest.parameters().front().second;
}

// In half the lines, without the limits themselves. Only a family with two lines names its rows.
Table PeaksSideBySide(const std::vector<Peak>& peaks) {
  const Table::Column family = {"family", kLeft};
  Table table{.columns = {family, {"peak"}, {"of limit"}, family, {"peak"}, {"of limit"}},
              .keys = 1};
  const std::size_t half = (peaks.size() + 1) / 2;
  for (std::size_t line = 0; line < half; ++line) {
    std::vector<std::string> cells;
    for (std::size_t i = line; i < peaks.size(); i += half) {
      const Peak& peak = peaks[i];
      const bool is_alone = std::ranges::count(peaks, peak.family(), &Peak::family) == 1;
      const std::string variant = is_alone ? "" : '/' + RenderBriefly(peak.row);
      cells.insert(cells.end(), {peak.family() + variant, peak.value, peak.share.share});
    }
    table.rows.push_back({std::move(cells)});
  }
  return table;
}

bool AnyIs(std::span<const Row> rows, Status status) {
  return std::ranges::count(rows, status, &Row::status) > 0;
}

std::string_view WhyNoFigure(std::span<const Row> rows) {
  if (!AnyIs(rows, Status::kMeasured)) return kSkippedRemark;
  return std::ranges::all_of(rows, IsOnlyLocal) ? "Only local copies on one rank"
                                                : "Only in the tables";
}

// Why a family's answer is missing, incomplete, or not about the real thing.
std::vector<std::string> CaveatsOf(const FamilyRows& members) {
  const auto& [rows, family, context] = members;
  const std::string& name = rows.front().name.family();
  std::vector<std::string> caveats;
  if (const auto row = std::ranges::find(rows, Status::kSkipped, &Row::status); row != rows.end()) {
    caveats.push_back(fmt::format("{}: {}{}", name, AnyIs(rows, Status::kMeasured) ? "partly " : "",
                                  RenderNote(*row)));
  }
  const TableInfo& layout = family.layout;
  if (ValueOf(context, "backend") == "host" && !layout.question.on_host.empty()) {
    caveats.push_back(fmt::format("{}: {}", name, layout.question.on_host));
  }
  for (const TableInfo::Fact& fact : layout.facts) {
    const auto is_of_source = [&](const Row& row) {
      return layout.Axis(layout.source).ValueIn(row.name) == fact.value;
    };
    if (fact.key.empty() && std::ranges::any_of(rows, is_of_source)) {
      caveats.push_back(fmt::format("{}: {}", fact.value, fact.text));
    }
  }
  return caveats;
}

// What the families have to say.
struct Answers {
  std::vector<Peak> peaks;
  Blocks tables;
  std::map<std::string_view, std::vector<std::string>> remarks;  // The families of each.

  // Another program's file may have hundreds of families, of which none `is_described`.
  void Add(const FamilyRows& members, bool is_described) {
    const auto& [rows, family, context] = members;
    const std::string& name = rows.front().name.family();
    const bool has_failed = AnyIs(rows, Status::kFailed);
    if (has_failed) remarks["FAILED rows in"].push_back(name);
    if (family.reference) return;
    if (family.table == TableLayout::kModes) AddTable(ModesSummary(members));
    if (family.table == TableLayout::kScaling && AddTable(ScalingSummary(members))) return;
    const std::vector<Peak> times = is_described ? TimesOf(rows) : std::vector<Peak>();
    if (const std::optional<Peak> peak = PeakOf(rows, family, context)) {
      peaks.push_back(*peak);
    } else if (!times.empty()) {
      peaks.insert(peaks.end(), times.begin(), times.end());
    } else if (!has_failed) {
      remarks[WhyNoFigure(rows)].push_back(name);
    }
  }

  bool AddTable(std::optional<Table> table) {
    if (table) tables.emplace_back(std::move(*table));
    return table.has_value();
  }
};

}  // namespace

std::vector<Section> SummarySection(std::span<const Row> rows, const Context& context,
                                    const Families& families, Medium medium) {
  // The core preset promises an answer or a reason for each family, and has the lines to spare.
  const bool explains = ValueOf(context, "preset") == "core";
  Answers answers;
  std::vector<std::string> caveats;
  for (const FamilyRows& members : SplitByFamily(rows, context, families)) {
    answers.Add(members, families.contains(members.rows.front().name.family()));
    if (explains) std::ranges::move(CaveatsOf(members), std::back_inserter(caveats));
  }
  if (explains) {
    answers.remarks.erase(kSkippedRemark);
    const std::string not_built = ValueOf(context, "not_built");
    if (!not_built.empty()) caveats.push_back("Not in this build: " + not_built);
  } else if (answers.peaks.empty() && answers.tables.empty()) {
    return {};
  }

  const std::string hardware = DescribeHardware(context);
  Section summary{hardware.empty() ? "Summary" : "Summary (" + hardware + ")",
                  std::move(answers.tables)};
  if (!answers.peaks.empty()) {
    summary.blocks.insert(summary.blocks.begin(), TableOfPeaks(answers.peaks));
  }
  List remarks;
  for (const auto& [remark, names] : answers.remarks) {
    remarks.items.push_back({fmt::format("{}: {}", remark, Join(names, ", "))});
  }
  for (std::string& caveat : caveats) remarks.items.push_back({std::move(caveat)});
  if (!remarks.items.empty()) summary.blocks.emplace_back(std::move(remarks));

  std::vector sections = {std::move(summary)};
  if (medium == Medium::kText && answers.peaks.size() > 1 &&
      std::ranges::count(WriteText(sections), '\n') > kMostSummaryLines) {
    sections.front().blocks.front() = PeaksSideBySide(answers.peaks);
  }
  return sections;
}

std::string RenderCounts(std::span<const Row> rows) {
  const auto count = [&](Status status) { return std::ranges::count(rows, status, &Row::status); };
  return fmt::format("{} measured, {} skipped, {} failed.", count(Status::kMeasured),
                     count(Status::kSkipped), count(Status::kFailed));
}

}  // namespace rankbench
