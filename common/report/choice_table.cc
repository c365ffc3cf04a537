#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

constexpr const char* kHowToKnowNoise =
    "Telling a difference from noise takes a --preset, and six slices or repetitions of each "
    "row.";

// Where noise could hide a difference of over a tenth, no value is called as good as the best.
constexpr double kMostNoise = 0.1;

// How far a shared host may drift between rows that did not take turns, as a logarithm.
constexpr double kDriftAllowance = 0.2;

// Rows that differ in one flag alone, by its value.
struct Alternatives {
  std::string setting;
  std::map<std::size_t, const Row*> rows;
};

struct Candidate {
  std::size_t value = 0;
  double throughput = 0;
  std::optional<double> turn_group;

  // How much lower and higher that may be, as logarithms. Empty where the noise is unknown.
  std::optional<MedianBounds> error;
};

std::vector<Alternatives> AlternativesOf(std::span<const Row> rows, const std::string& parameter) {
  std::vector<Alternatives> all;
  for (const RowGroup& group : GroupAlong(rows, {{parameter}})) {
    Alternatives line{RenderVariant(group.shared, {})};
    for (const Row* row : group.rows) {
      if (const auto value = row->name.Number(parameter)) line.rows[*value] = row;
    }
    if (line.rows.size() > 1) all.push_back(std::move(line));
  }
  return all;
}

// Repetitions that did not take turns with those of other rows hide how the machine drifts.
std::vector<Candidate> CandidatesOf(const Alternatives& line, std::string_view counter,
                                    bool took_turns) {
  std::vector<Candidate> candidates;
  for (const auto& [value, row] : line.rows) {
    const double throughput = row->Counter(counter).value_or(0);
    if (row->status != Status::kMeasured || !(throughput > 0)) continue;
    Candidate& added =
        candidates.emplace_back(Candidate{value, throughput, row->Counter(kTurnGroup)});
    if (took_turns && row->bounds) {
      added.error = {std::log(row->bounds->high / row->seconds),
                     std::log(row->seconds / row->bounds->low)};
    }
  }
  return candidates;
}

// How far noise may have put `one` ahead of `other`, as a logarithm.
double LeadFromNoise(const Candidate& one, const Candidate& other) {
  return std::hypot(one.error->low, other.error->high,
                    one.turn_group == other.turn_group ? kLaunchAllowance : kDriftAllowance);
}

// `candidates` ascend by value.
std::string RenderChoice(const std::vector<Candidate>& candidates) {
  if (candidates.empty()) return "";
  const Candidate best = std::ranges::max(candidates, {}, &Candidate::throughput);
  if (candidates.size() == 1) return fmt::format("only {} was measured", best.value);
  if (!std::ranges::all_of(candidates, [](const Candidate& c) { return c.error.has_value(); })) {
    return fmt::format("{} came first, but that may be noise", best.value);
  }

  std::vector<std::size_t> as_good;
  double noise = 0;
  for (const Candidate& other : candidates) {
    const double lead = std::log(best.throughput / other.throughput);
    if (lead > LeadFromNoise(best, other)) continue;
    as_good.push_back(other.value);
    if (other.value == best.value) continue;
    noise = std::max({noise, LeadFromNoise(best, other), LeadFromNoise(other, best)});
  }
  noise = std::expm1(noise);
  if (as_good.size() == 1) {
    return fmt::format("{} is the best{}", best.value,
                       best.value == candidates.back().value ? ", and the largest measured" : "");
  }
  if (noise > kMostNoise) {
    return fmt::format("too noisy ({:.0f}%) to choose among {}", noise * 100,
                       fmt::join(as_good, ", "));
  }
  return fmt::format("{} is the smallest within the noise ({:.1f}%) of the best", as_good.front(),
                     noise * 100);
}

std::string RenderThroughput(const Row& row, std::string_view counter) {
  if (row.status == Status::kSkipped) return "skipped";
  return row.status == Status::kFailed ? "FAILED" : RenderCounter(row, counter);
}

void AddChoiceTable(const std::vector<Alternatives>& lines, std::string_view counter,
                    bool took_turns, Blocks& blocks) {
  std::set<std::size_t> values;
  for (const Alternatives& line : lines) {
    for (const auto& [value, row] : line.rows) values.insert(value);
  }
  Table table{.columns = {{"setting", kLeft}}, .keys = 1};
  for (const std::size_t value : values) table.columns.push_back({std::to_string(value)});
  bool noise_unknown = false;
  for (const Alternatives& line : lines) {
    std::vector<std::string> cells = {line.setting};
    for (const std::size_t value : values) {
      cells.push_back(line.rows.contains(value) ? RenderThroughput(*line.rows.at(value), counter)
                                                : "");
    }
    const std::vector<Candidate> candidates = CandidatesOf(line, counter, took_turns);
    noise_unknown |= std::ranges::any_of(candidates, [](const Candidate& c) { return !c.error; });
    table.rows.push_back({std::move(cells), RenderChoice(candidates)});
  }
  blocks.emplace_back(std::move(table));
  if (noise_unknown) blocks.emplace_back(Paragraph{kHowToKnowNoise});
}

}  // namespace

Blocks ChoiceTables(const FamilyRows& input) {
  const TableInfo& layout = input.family.layout;
  const std::string preset = ValueOf(input.context, "preset");
  const bool took_turns = !preset.empty() && preset != "none";
  Blocks blocks;
  for (const auto& [flag, parameter] : layout.tunables) {
    const std::vector<Alternatives> lines = AlternativesOf(input.rows, parameter);
    if (lines.empty()) continue;
    blocks.emplace_back(
        Heading{fmt::format("Which {}? {}, in this launch", flag, layout.merit.title)});
    AddChoiceTable(lines, layout.merit.counter, took_turns, blocks);
  }
  return blocks;
}

}  // namespace rankbench
