#include "rankbench/common/report/choice_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/report/narrow_table.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/result/row.h"

namespace rankbench {
namespace {

struct TunableFlag {
  std::string_view name;
  std::string_view parameter;  // In a row's name.
};
constexpr auto kTunableFlags = std::to_array<TunableFlag>(
    {{"--bucket_mb", "bucket_mb"}, {"--workers", "workers"}, {"--batch_size", "batch"}});

constexpr std::string_view kThroughput = "total_examples_per_second";

constexpr const char* kHowToKnowNoise =
    "Telling a difference from noise takes a --preset, and six slices or repetitions of each "
    "row.\n";

// Where noise could hide a difference of over a tenth, no value is called as good as the best.
constexpr double kMostNoise = 0.1;

// Rows that differ in one flag alone, by its value.
struct Alternatives {
  std::string setting;
  std::map<std::size_t, const Row*> rows;
};

struct Candidate {
  std::size_t value = 0;
  double throughput = 0;

  // How much lower and higher that may be, as logarithms. Empty where the noise is unknown.
  std::optional<MedianBounds> error;
};

std::vector<Alternatives> AlternativesOf(std::span<const Row> rows, std::string_view parameter) {
  std::vector<Alternatives> all;
  for (const Row& row : rows) {
    const auto value = row.name.Number(parameter);
    if (!value) continue;
    std::vector<std::string> parts = row.name.variants();
    for (const auto& [key, text] : row.name.parameters()) {
      if (key != parameter) parts.push_back(fmt::format("{}:{}", key, text));
    }
    const std::string setting = Join(parts, "/");
    auto found = std::ranges::find(all, setting, &Alternatives::setting);
    if (found == all.end()) found = all.insert(found, {setting});
    found->rows[*value] = &row;
  }
  std::erase_if(all, [](const Alternatives& line) { return line.rows.size() < 2; });
  return all;
}

// Repetitions that did not take turns with those of other rows hide how the machine drifts.
std::vector<Candidate> CandidatesOf(const Alternatives& line, bool took_turns) {
  std::vector<Candidate> candidates;
  for (const auto& [value, row] : line.rows) {
    const double throughput = row->Counter(kThroughput).value_or(0);
    if (row->status != Status::kMeasured || !(throughput > 0)) continue;
    Candidate& added = candidates.emplace_back(Candidate{value, throughput});
    if (took_turns && row->bounds) {
      added.error = {std::log(row->bounds->high / row->seconds),
                     std::log(row->seconds / row->bounds->low)};
    }
  }
  return candidates;
}

// How far noise may have put `one` ahead of `other`, as a logarithm.
double LeadFromNoise(const Candidate& one, const Candidate& other) {
  return std::hypot(one.error->low, other.error->high, kLaunchAllowance);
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

std::string RenderThroughput(const Row& row) {
  if (row.status == Status::kSkipped) return "skipped";
  return row.status == Status::kFailed ? "FAILED" : RenderCounter(row, kThroughput);
}

std::string RenderChoiceTable(const std::vector<Alternatives>& lines, bool took_turns) {
  std::set<std::size_t> values;
  for (const Alternatives& line : lines) {
    for (const auto& [value, row] : line.rows) values.insert(value);
  }
  std::vector<TextTable::Column> columns = {{"setting", TextTable::Align::kLeft}};
  for (const std::size_t value : values) columns.push_back({std::to_string(value)});

  NarrowTable table(columns);
  bool noise_unknown = false;
  for (const Alternatives& line : lines) {
    std::vector<std::string> cells = {line.setting};
    for (const std::size_t value : values) {
      cells.push_back(line.rows.contains(value) ? RenderThroughput(*line.rows.at(value)) : "");
    }
    const std::vector<Candidate> candidates = CandidatesOf(line, took_turns);
    noise_unknown |= std::ranges::any_of(candidates, [](const Candidate& c) { return !c.error; });
    table.Add(std::move(cells), RenderChoice(candidates));
  }
  return table.Render() + (noise_unknown ? kHowToKnowNoise : "");
}

}  // namespace

std::string RenderChoiceTables(std::span<const Row> rows, const Context& context) {
  const std::string preset = ValueOf(context, "preset");
  const bool took_turns = !preset.empty() && preset != "none";
  std::string text;
  for (const TunableFlag& flag : kTunableFlags) {
    const std::vector<Alternatives> lines = AlternativesOf(rows, flag.parameter);
    if (lines.empty()) continue;
    text += fmt::format("\nWhich {}? Examples per second on all ranks, in this launch\n{}",
                        flag.name, RenderChoiceTable(lines, took_turns));
  }
  return text;
}

}  // namespace rankbench
