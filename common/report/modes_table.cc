#include "rankbench/common/report/modes_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/report/sweep_table.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/report/text_table.h"
#include "rankbench/common/result/name.h"

namespace rankbench {
namespace {

// Launches of one unchanged program differ by about this much.
constexpr double kLeastClearGain = 0.03;

struct Part {
  std::string_view counter;
  std::string_view title;
  std::string_view activity;
};
constexpr auto kParts = std::to_array<Part>({{"data_wait_ms", "data wait", "waiting for data"},
                                             {"copy_ms", "copy", "copying"},
                                             {"compute_ms", "compute", "computing"}});

// Rows that differ in their mode alone.
struct Setting {
  std::string title;
  std::string data_set;
  std::vector<std::pair<std::string, Row>> modes;

  const Row* Measured(std::string_view mode) const {
    const auto found = std::ranges::find(
        modes, mode, [](const auto& entry) -> std::string_view { return entry.first; });
    return found != modes.end() && found->second.status == Status::kMeasured ? &found->second
                                                                             : nullptr;
  }
};

double CounterOrZero(const Row& row, std::string_view name) {
  const auto counter = row.counters.find(name);
  return counter == row.counters.end() ? 0 : counter->second;
}

std::vector<Setting> SettingsOf(std::span<const Row> rows) {
  std::vector<Setting> settings;
  for (const Row& row : rows) {
    const Name name = Name::Parse(row.name);
    std::vector<std::string> parts(name.variants.begin(), name.variants.end() - 1);
    for (const auto& [key, value] : name.parameters) {
      parts.push_back(fmt::format("{} {}", key, value));
    }
    const std::string title = Join(parts, ", ");
    auto setting = std::ranges::find(settings, title, &Setting::title);
    if (setting == settings.end()) setting = settings.insert(setting, {title, name.variants[0]});
    setting->modes.emplace_back(name.variants.back(), row);
  }
  return settings;
}

// In images per second.
std::optional<double> Gain(const Row* row, const Row* pageable) {
  if (row == nullptr || pageable == nullptr || row == pageable) return std::nullopt;
  const double rate = CounterOrZero(*row, "examples_per_second");
  const double base = CounterOrZero(*pageable, "examples_per_second");
  return rate > 0 && base > 0 ? std::optional(rate / base - 1) : std::nullopt;
}

std::string RenderModes(const Setting& setting) {
  std::vector<TextTable::Column> columns = {{"mode", TextTable::Align::kLeft},
                                            {"images/s"},
                                            {"all ranks"},
                                            {"gain"},
                                            {"epoch"},
                                            {"step"}};
  for (const Part& part : kParts) columns.push_back({std::string(part.title)});
  columns.insert(columns.end(), {{"left out"}, {"+/-"}});

  TextTable table(columns);
  for (const auto& [mode, row] : setting.modes) {
    std::vector<std::string> cells = {mode};
    if (row.status == Status::kMeasured) {
      const bool alone = Name::Parse(row.name).Number("ranks") == 1U;
      const auto gain = Gain(&row, setting.Measured("pageable"));
      const double epoch = CounterOrZero(row, "epoch_seconds");
      const double left_out = CounterOrZero(row, "images_left_out");
      cells.insert(cells.end(),
                   {RenderCounter(row, "examples_per_second"),
                    alone ? "" : RenderCounter(row, "total_examples_per_second"),
                    gain ? fmt::format("{:+.1f}%", *gain * 100) : "",
                    epoch > 0 ? FormatSeconds(epoch) : "", FormatSeconds(row.seconds)});
      for (const Part& part : kParts) cells.push_back(RenderMilliseconds(row, part.counter));
      cells.push_back(left_out > 0 ? fmt::format("{:.0f}", left_out) : "");
      cells.push_back(row.variation ? fmt::format("{:.1f}%", *row.variation * 100) : "");
    }
    table.Add(std::move(cells), RenderNote(row));
  }
  return table.Render();
}

std::string RenderAnswer(const Setting& setting) {
  const Row* const pageable = setting.Measured("pageable");
  const Row* const pinned = setting.Measured("pinned");
  const std::optional<double> gain = Gain(pinned, pageable);
  if (!gain) return "";
  const double noise = std::max(kLeastClearGain, 2 * std::hypot(pageable->variation.value_or(0),
                                                                pinned->variation.value_or(0)));
  std::string text =
      std::abs(*gain) < noise
          ? fmt::format("Pinning makes no clear difference (under {:.0f}%).", noise * 100)
          : fmt::format("Pinning {} {:.0f}%.", *gain > 0 ? "gains" : "loses",
                        std::abs(*gain) * 100);

  const auto time_of = [&](const Part& part) { return CounterOrZero(*pageable, part.counter); };
  double whole = 0;
  for (const Part& part : kParts) whole += time_of(part);
  if (const Part largest = std::ranges::max(kParts, {}, time_of); whole > 0) {
    text += fmt::format(" Without it, {:.0f}% of a step is spent {}.",
                        time_of(largest) / whole * 100, largest.activity);
  }
  return text + '\n';
}

std::string RenderDataSet(const std::string& name, const Context& context) {
  std::vector<std::string> facts;
  if (name.ends_with("_synthetic")) facts.emplace_back("a generated stand-in, not the real set");
  if (const std::string images = ValueOf(context, name + "_images"); !images.empty()) {
    facts.push_back(images + " images");
  }
  const std::string fits = ValueOf(context, name + "_fits_page_cache");
  if (fits == "true") facts.emplace_back("fits in the page cache");
  if (fits == "false") facts.emplace_back("does not fit in the page cache, so storage counts too");
  return facts.empty() ? "" : Printable(name + ": " + Join(facts, "; ")) + '\n';
}

}  // namespace

std::string RenderPinningTables(std::span<const Row> rows, const Context& context) {
  const auto is_ours = [](const Row& row) { return Name::Parse(row.name).variants.size() >= 2; };
  if (!std::ranges::all_of(rows, is_ours)) return RenderSweepTable(rows);

  const bool on_host = ValueOf(context, "backend") == "host";
  std::vector<std::string> data_sets;
  std::string heading;
  std::string tables;
  for (const Setting& setting : SettingsOf(rows)) {
    if (std::ranges::count(data_sets, setting.data_set) == 0) {
      heading += RenderDataSet(data_sets.emplace_back(setting.data_set), context);
    }
    tables += '\n' + Printable(setting.title) + '\n' + RenderModes(setting);
    if (!on_host) tables += RenderAnswer(setting);
  }
  if (on_host) heading += "No batch crosses a bus here, so these gains say nothing of a GPU's.\n";
  return heading + tables;
}

}  // namespace rankbench
