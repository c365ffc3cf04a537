#include "rankbench/common/report/modes_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/narrow_table.h"
#include "rankbench/common/report/tables.h"
#include "rankbench/common/result/row.h"

namespace rankbench {
namespace {

struct Part {
  std::string_view counter;
  std::string_view title;
  std::string_view activity;
};
constexpr auto kParts = std::to_array<Part>({{"data_wait_ms", "data wait", "waiting for data"},
                                             {"copy_ms", "copy", "copying"},
                                             {"compute_ms", "compute", "computing"}});

// Rows that differ in their mode alone, which is their last variant.
struct Setting {
  std::string title;
  std::vector<const Row*> modes;

  const Row* Measured(std::string_view mode) const {
    const auto found = std::ranges::find_if(modes, [&](const Row* row) {
      return row->name.variants().back() == mode && row->status == Status::kMeasured;
    });
    return found == modes.end() ? nullptr : *found;
  }
};

bool HasMode(const Row& row) { return row.name.variants().size() >= 2; }

std::vector<Setting> SettingsOf(std::span<const Row> rows, bool with_ranks) {
  std::vector<Setting> settings;
  for (const Row& row : rows) {
    std::vector<std::string> parts = row.name.variants();
    parts.pop_back();
    for (const auto& [key, value] : row.name.parameters()) {
      if (key != "ranks" || with_ranks) parts.push_back(fmt::format("{} {}", key, value));
    }
    const std::string title = Join(parts, ", ");
    auto setting = std::ranges::find(settings, title, &Setting::title);
    if (setting == settings.end()) setting = settings.insert(setting, {title});
    setting->modes.push_back(&row);
  }
  return settings;
}

// In images per second. Where the modes took turns, the row has it from those pairs.
std::optional<double> Gain(const Row* row, const Row* pageable) {
  if (row == nullptr || pageable == nullptr || row == pageable) return std::nullopt;
  if (row->Counter("gain")) return row->Counter("gain");
  const double rate = row->Counter("examples_per_second").value_or(0);
  const double base = pageable->Counter("examples_per_second").value_or(0);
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

  NarrowTable table(columns);
  for (const Row* mode : setting.modes) {
    const Row& row = *mode;
    std::vector<std::string> cells = {row.name.variants().back()};
    if (row.status == Status::kMeasured) {
      const bool alone = row.name.Number("ranks") == 1U;
      const auto gain = Gain(&row, setting.Measured("pageable"));
      const double epoch = row.Counter("epoch_seconds").value_or(0);
      const double left_out = row.Counter("images_left_out").value_or(0);
      cells.insert(cells.end(),
                   {RenderCounter(row, "examples_per_second"),
                    alone ? "" : RenderCounter(row, "total_examples_per_second"),
                    gain ? fmt::format("{:+.1f}%", *gain * 100) : "",
                    epoch > 0 ? FormatSeconds(epoch) : "", FormatSeconds(row.seconds)});
      for (const Part& part : kParts) cells.push_back(RenderMilliseconds(row, part.counter));
      cells.push_back(left_out > 0 ? fmt::format("{:.0f}", left_out) : "");
      cells.push_back(RenderVariation(row));
    }
    table.Add(std::move(cells), RenderNote(row));
  }
  return table.Render();
}

// Pinning shortens the copy and lets it overlap other work. A gain of over twice the time that the
// pageable copy took has mostly another cause.
std::string RenderSavings(const Row& pageable, const Row& pinned) {
  std::vector<std::string> savings;
  for (const Part& part : kParts) {
    const double seconds =
        (pageable.Counter(part.counter).value_or(0) - pinned.Counter(part.counter).value_or(0)) /
        1e3;
    savings.push_back(fmt::format("{} {} {}", FormatSeconds(std::abs(seconds)),
                                  seconds < 0 ? "more" : "less", part.activity));
  }
  const double copy_seconds = pageable.Counter("copy_ms").value_or(0) / 1e3;
  return fmt::format("A step spends {}.\n{}", Join(savings, ", "),
                     pageable.seconds - pinned.seconds > 2 * copy_seconds
                         ? fmt::format("Copying does not explain the gain: it took only {}.\n",
                                       FormatSeconds(copy_seconds))
                         : "");
}

std::string RenderLargestPart(const Row& pageable) {
  const auto time_of = [&](const Part& part) { return pageable.Counter(part.counter).value_or(0); };
  double whole = 0;
  for (const Part& part : kParts) whole += time_of(part);
  const Part largest = std::ranges::max(kParts, {}, time_of);
  return whole > 0 ? fmt::format("Without pinning, {:.0f}% of a step is spent {}.\n",
                                 time_of(largest) / whole * 100, largest.activity)
                   : "";
}

std::string RenderAnswer(const Setting& setting) {
  const Row* const pageable = setting.Measured("pageable");
  const Row* const pinned = setting.Measured("pinned");
  const std::optional<double> gain = Gain(pinned, pageable);
  if (!gain) return "";
  const auto low = pinned->Counter("gain_low");
  const auto high = pinned->Counter("gain_high");
  if (!low || !high) {
    return "The modes took too few turns to tell a gain from noise. A preset gives them enough.\n" +
           RenderLargestPart(*pageable);
  }
  const std::string interval =
      fmt::format("95% interval {:+.1f}% to {:+.1f}%, from {:.0f} pairs", *low * 100, *high * 100,
                  pinned->Counter("gain_pairs").value_or(0));
  if (*low <= 0 && *high >= 0) {
    return fmt::format("Pinning makes no clear difference: {:+.1f}% ({}).\n", *gain * 100,
                       interval) +
           RenderLargestPart(*pageable);
  }
  return fmt::format("Pinning {} {:.1f}% ({}).\n", *gain > 0 ? "gains" : "loses",
                     std::abs(*gain) * 100, interval) +
         RenderSavings(*pageable, *pinned);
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

std::optional<std::string> RenderModesTables(std::span<const Row> rows, const Context& context) {
  if (!std::ranges::all_of(rows, HasMode)) return std::nullopt;

  const bool on_host = ValueOf(context, "backend") == "host";
  std::vector<std::string> data_sets;
  std::string heading;
  std::string tables;
  for (const Setting& setting : SettingsOf(rows, /*with_ranks=*/true)) {
    const std::string& data_set = setting.modes.front()->name.variants().front();
    if (std::ranges::count(data_sets, data_set) == 0) {
      heading += RenderDataSet(data_sets.emplace_back(data_set), context);
    }
    tables += '\n' + Printable(setting.title) + '\n' + RenderModes(setting);
    if (!on_host) tables += RenderAnswer(setting);
  }
  if (on_host) heading += "No batch crosses a bus here, so these gains say nothing of a GPU's.\n";
  return WrapLines(heading + tables);
}

std::string SummarizeModes(std::span<const Row> rows, const Context& context) {
  if (!std::ranges::all_of(rows, HasMode) || ValueOf(context, "backend") == "host") return "";
  const bool ranks_differ = std::ranges::any_of(rows, [&](const Row& row) {
    return row.name.Number("ranks") != rows.front().name.Number("ranks");
  });
  NarrowTable table({{rows.front().name.family() + ": does pinning help?", TextTable::Align::kLeft},
                     {"gain"},
                     {"95% interval"}});
  bool has_answer = false;
  for (const Setting& setting : SettingsOf(rows, ranks_differ)) {
    const Row* const pinned = setting.Measured("pinned");
    const std::optional<double> gain = Gain(pinned, setting.Measured("pageable"));
    if (!gain) continue;
    has_answer = true;
    const std::string percent = fmt::format("{:+.1f}%", *gain * 100);
    const auto low = pinned->Counter("gain_low");
    const auto high = pinned->Counter("gain_high");
    if (!low || !high) {
      table.Add({setting.title, percent, ""}, "may be noise");
      continue;
    }
    const char* const if_clear = *gain > 0 ? "yes" : "no";
    table.Add(
        {setting.title, percent, fmt::format("{:+.1f}% to {:+.1f}%", *low * 100, *high * 100)},
        *low <= 0 && *high >= 0 ? "unclear" : if_clear);
  }
  return has_answer ? table.Render() : "";
}

}  // namespace rankbench
