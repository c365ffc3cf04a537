#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/report/layouts.h"
#include "rankbench/common/report/tables.h"

namespace rankbench {
namespace {

std::string Capitalized(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string RenderGain(double gain) { return fmt::format("{:+.1f}%", gain * 100); }

// Rows that differ in their mode alone.
class Modes {
 public:
  Modes(const FamilyRows& input, RowGroup group)
      : input_(input),
        layout_(input.family.layout),
        group_(std::move(group)),
        baseline_(Measured(layout_.baseline)),
        candidate_(Measured(layout_.question.mode)) {}

  const Name& first_name() const { return group_.rows.front()->name; }

  std::string Title(bool with_ranks) const {
    std::vector<std::string> parts = group_.shared.variants();
    for (const auto& [key, value] : group_.shared.parameters()) {
      if (key != "ranks" || with_ranks) parts.push_back(fmt::format("{} {}", key, value));
    }
    return Join(parts, ", ");
  }

  Table SideBySide() const {
    Table table{.columns = {{layout_.mode, kLeft}}, .keys = 1};
    for (const TableInfo::Column& column : layout_.columns) table.columns.push_back({column.title});
    table.columns.push_back({"+/-"});
    for (const Row* row : group_.rows) {
      table.rows.push_back({{input_.ModeOf(*row)}, RenderNote(*row)});
      if (row->status != Status::kMeasured) continue;
      std::vector<std::string>& cells = table.rows.back().cells;
      for (const TableInfo::Column& column : layout_.columns) {
        const auto gain = column.form == TableInfo::Form::kGain ? Gain(row) : std::nullopt;
        cells.push_back(gain ? RenderGain(*gain) : input_.Cell(*row, column));
      }
      cells.push_back(RenderVariation(*row));
    }
    return table;
  }

  void AddAnswer(Blocks& blocks) const {
    const std::optional<double> gain = Gain(candidate_);
    if (!gain) return;
    const std::optional<MedianBounds> bounds = Interval();
    if (!bounds) {
      blocks.emplace_back(Paragraph{
          "The modes took too few turns to tell a gain from noise. A preset gives them enough."});
      AddLargestPhase(blocks);
      return;
    }
    const std::string subject = Capitalized(layout_.question.subject);
    const std::string interval =
        fmt::format("95% interval {}, from {:.0f} pairs", RenderInterval(*bounds),
                    candidate_->Counter("gain_pairs").value_or(0));
    if (IncludesZero(*bounds)) {
      const std::string answer =
          bounds->high < kSmallGain
              ? fmt::format("gains less than {:.0f}%, if anything", kSmallGain * 100)
              : "makes no clear difference";
      blocks.emplace_back(
          Paragraph{fmt::format("{} {}: {} ({}).", subject, answer, RenderGain(*gain), interval)});
      AddLargestPhase(blocks);
      return;
    }
    blocks.emplace_back(
        Paragraph{fmt::format("{} {} {:.1f}% ({}).", subject, *gain > 0 ? "gains" : "loses",
                              std::abs(*gain) * 100, interval)});
    AddSavings(blocks);
  }

  void AddShortAnswer(bool with_ranks, Table& table) const {
    const std::optional<double> gain = Gain(candidate_);
    if (!gain) return;
    const std::optional<MedianBounds> bounds = Interval();
    std::string answer = *gain > 0 ? "yes" : "no";
    if (!bounds) {
      answer = "may be noise";
    } else if (IncludesZero(*bounds)) {
      answer =
          bounds->high < kSmallGain ? fmt::format("under {:.0f}%", kSmallGain * 100) : "unclear";
    }
    table.rows.push_back(
        {{Title(with_ranks), RenderGain(*gain), bounds ? RenderInterval(*bounds) : ""}, answer});
  }

 private:
  // No number of pairs shows that a gain is zero, but they can show that it is less than this.
  static constexpr double kSmallGain = 0.05;

  static bool IncludesZero(const MedianBounds& bounds) {
    return bounds.low <= 0 && bounds.high >= 0;
  }

  static std::string RenderInterval(const MedianBounds& bounds) {
    return RenderGain(bounds.low) + " to " + RenderGain(bounds.high);
  }

  static double SecondsIn(const Row& row, const TableInfo::Phase& phase) {
    return row.Counter(phase.counter).value_or(0) / 1e3;
  }

  const Row* Measured(std::string_view mode) const {
    const auto found = std::ranges::find_if(group_.rows, [&](const Row* row) {
      return input_.ModeOf(*row) == mode && row->status == Status::kMeasured;
    });
    return found == group_.rows.end() ? nullptr : *found;
  }

  // It is that of the rates which the table shows.
  std::optional<double> Gain(const Row* row) const {
    if (row == nullptr || baseline_ == nullptr || row == baseline_) return std::nullopt;
    const auto column =
        std::ranges::find(layout_.columns, TableInfo::Form::kGain, &TableInfo::Column::form);
    if (column == layout_.columns.end()) return std::nullopt;
    const double rate = row->Counter(column->counter).value_or(0);
    const double base = baseline_->Counter(column->counter).value_or(0);
    return rate > 0 && base > 0 ? std::optional(rate / base - 1) : std::nullopt;
  }

  // Files of 0.2.0 have the interval of another estimate, which may leave out the gain of the
  // rates.
  std::optional<MedianBounds> Interval() const {
    const auto low = candidate_->Counter("gain_low");
    const auto high = candidate_->Counter("gain_high");
    const auto gain = Gain(candidate_);
    if (!low || !high || !gain) return std::nullopt;
    return MedianBounds{std::min(*low, *gain), std::max(*high, *gain)};
  }

  // The mode shortens one phase and lets it overlap other work. A gain of over twice the time that
  // this phase took has mostly another cause.
  void AddSavings(Blocks& blocks) const {
    std::vector<std::string> savings;
    for (const TableInfo::Phase& phase : layout_.phases) {
      const double seconds = SecondsIn(*baseline_, phase) - SecondsIn(*candidate_, phase);
      savings.push_back(fmt::format("{} {} {}", FormatSeconds(std::abs(seconds)),
                                    seconds < 0 ? "more" : "less", phase.activity));
    }
    if (!savings.empty()) {
      blocks.emplace_back(Paragraph{fmt::format("A step spends {}.", Join(savings, ", "))});
    }
    const auto cause =
        std::ranges::find(layout_.phases, layout_.question.cause, &TableInfo::Phase::counter);
    if (cause == layout_.phases.end()) return;
    const double seconds = SecondsIn(*baseline_, *cause);
    if (baseline_->seconds - candidate_->seconds <= 2 * seconds) return;
    blocks.emplace_back(
        Paragraph{fmt::format("{} does not explain the gain: it took only {}.",
                              Capitalized(cause->activity), FormatSeconds(seconds))});
  }

  void AddLargestPhase(Blocks& blocks) const {
    const auto time_of = [&](const TableInfo::Phase& phase) {
      return SecondsIn(*baseline_, phase);
    };
    double whole = 0;
    for (const TableInfo::Phase& phase : layout_.phases) whole += time_of(phase);
    if (!(whole > 0)) return;
    const auto largest = std::ranges::max_element(layout_.phases, {}, time_of);
    blocks.emplace_back(Paragraph{fmt::format("Without {}, {:.0f}% of a step is spent {}.",
                                              layout_.question.subject,
                                              time_of(*largest) / whole * 100, largest->activity)});
  }

  const FamilyRows& input_;
  const TableInfo& layout_;
  RowGroup group_;
  const Row* baseline_;  // Each is null unless it was measured.
  const Row* candidate_;
};

std::vector<Modes> ModesOf(const FamilyRows& input) {
  if (!input.HasVariants()) return {};
  const TableInfo& layout = input.family.layout;
  std::vector<Modes> all;
  for (RowGroup& group : GroupAlong(input.rows, {layout.Axis(layout.mode)})) {
    all.emplace_back(input, std::move(group));
  }
  return all;
}

std::vector<std::string> FactsOf(const std::string& source, const Name& name,
                                 const FamilyRows& input) {
  std::vector<std::string> facts;
  for (const TableInfo::Fact& fact : input.family.layout.facts) {
    const std::string value =
        fact.key.empty() ? source : ValueOf(input.context, input.Fill(fact.key, name).value_or(""));
    if (value.empty() || (!fact.value.empty() && value != fact.value)) continue;
    std::string& text = facts.emplace_back(fact.text);
    if (const std::size_t place = text.find("{}"); place != std::string::npos) {
      text.replace(place, 2, value);
    }
  }
  return facts;
}

}  // namespace

Blocks ModesTables(const FamilyRows& input) {
  const TableInfo& layout = input.family.layout;
  const std::vector<Modes> settings = ModesOf(input);
  Blocks blocks;
  std::set<std::string> sources;
  for (const Modes& setting : settings) {
    const std::string source =
        layout.Axis(layout.source).ValueIn(setting.first_name()).value_or("");
    const std::vector<std::string> facts = FactsOf(source, setting.first_name(), input);
    if (sources.insert(source).second && !facts.empty()) {
      blocks.emplace_back(Paragraph{source + ": " + Join(facts, "; ")});
    }
  }
  const bool has_no_answer =
      ValueOf(input.context, "backend") == "host" && !layout.question.on_host.empty();
  if (has_no_answer && !settings.empty()) blocks.emplace_back(Paragraph{layout.question.on_host});
  for (const Modes& setting : settings) {
    blocks.insert(blocks.end(),
                  {Heading{setting.Title(/*with_ranks=*/true)}, setting.SideBySide()});
    if (!has_no_answer) setting.AddAnswer(blocks);
  }
  return blocks;
}

std::optional<Table> ModesSummary(const FamilyRows& input) {
  const TableInfo::Question& question = input.family.layout.question;
  if (ValueOf(input.context, "backend") == "host" && !question.on_host.empty()) return std::nullopt;
  const Name& first = input.rows.front().name;
  const bool ranks_differ = std::ranges::any_of(input.rows, [&](const Row& row) {
    return row.name.Number("ranks") != first.Number("ranks");
  });
  Table table{
      .columns = {{fmt::format("{}: does {} help?", first.family(), question.subject), kLeft},
                  {"gain"},
                  {"95% interval"}},
      .keys = 1};
  for (const Modes& setting : ModesOf(input)) setting.AddShortAnswer(ranks_differ, table);
  return table.rows.empty() ? std::nullopt : std::optional(std::move(table));
}

}  // namespace rankbench
