#include "rankbench/tools/compare/write/short_names.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <ranges>
#include <set>

#include "rankbench/common/base/units.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/sweep.h"

namespace rankbench::compare {
namespace {

// What a table of 100 columns leaves for the name.
constexpr std::size_t kLongName = 38;

// The names of one family, and the parts that they leave out.
class FamilyNames {
 public:
  explicit FamilyNames(std::vector<Name> names) : names_(std::move(names)) {
    const Name& first = names_.front();
    const auto all_have = [&](const auto& has) { return std::ranges::all_of(names_, has); };
    if (all_have([&](const Name& name) { return name.Number("ranks") == first.Number("ranks"); })) {
      LeaveOutIfRedundant("ranks");
    }
    const Name& fullest = *std::ranges::max_element(
        names_, {}, [](const Name& name) { return name.parameters().size(); });
    for (const auto& [key, value] : fullest.parameters() | std::views::reverse) {
      if (TooLong()) LeaveOutIfRedundant(key);
    }
    // Without a size, the words are all that says what ran, such as the model.
    if (!TooLong() || !first.Number("bytes")) return;
    for (const std::string& variant : first.variants()) {
      if (all_have(
              [&](const Name& name) { return std::ranges::count(name.variants(), variant) > 0; })) {
        variants_left_out_.insert(variant);
      }
    }
  }

  std::string Of(const Name& name) const {
    const auto bytes = name.Number("bytes");
    return Stem(name) + (bytes ? ' ' + FormatBytes(*bytes) : "");
  }

 private:
  // The name without its size.
  std::string Stem(const Name& name) const {
    std::string stem = name.family();
    for (const std::string& variant : name.variants()) {
      if (!variants_left_out_.contains(variant)) stem += ' ' + variant;
    }
    for (const auto& [key, value] : name.parameters()) {
      const bool is_size = key == "bytes" && name.Number(key);
      if (!is_size && !keys_left_out_.contains(key)) stem += Format(" {}:{}", key, value);
    }
    return stem;
  }

  bool TooLong() const {
    return std::ranges::any_of(names_,
                               [&](const Name& name) { return Of(name).size() > kLongName; });
  }

  std::size_t CountStems() const {
    std::set<std::string> stems;
    for (const Name& name : names_) stems.insert(Stem(name));
    return stems.size();
  }

  void LeaveOutIfRedundant(const std::string& key) {
    const std::size_t stems = CountStems();
    if (keys_left_out_.insert(key).second && CountStems() < stems) keys_left_out_.erase(key);
  }

  std::vector<Name> names_;
  std::set<std::string> keys_left_out_;
  std::set<std::string> variants_left_out_;
};

}  // namespace

void ShortNames::Shorten(std::span<const Name> names) {
  std::map<std::string, std::vector<Name>> families;
  for (const Name& name : names) {
    // The names of other suites are already as their authors say them.
    if (name.Number("ranks") || name.Number("bytes")) families[name.family()].push_back(name);
  }
  for (const auto& [family, members] : families) {
    const FamilyNames shortened(members);
    for (const Name& name : members) short_[name.text()] = shortened.Of(name);
  }
  // Names that would read alike stay full. A full name can in turn equal a short one.
  for (std::size_t restored = 1; restored > 0;) {
    std::unordered_map<std::string, int> uses;
    for (const Name& name : names) ++uses[Of(name)];
    restored = std::erase_if(short_, [&](const auto& entry) { return uses[entry.second] > 1; });
  }
}

const std::string& ShortNames::Of(const Name& name) const {
  const auto found = short_.find(name.text());
  return found == short_.end() ? name.text() : found->second;
}

std::string ShortNames::Describe(const Name& first, const Name& last, std::string_view what,
                                 std::string_view speeds) const {
  const bool is_single = first.text() == last.text();
  const auto last_bytes = last.Number("bytes");
  if (!Shortens(first) || !(is_single || last_bytes)) return DescribeStretch(first, last, what);
  if (is_single) return Format("{}: {}{}{}", Of(first), speeds, speeds.empty() ? "" : ", ", what);
  const std::string size = FormatBytes(*last_bytes);
  return Format("{} to {}: {}{}", Of(first), size, what,
                speeds.empty() ? "" : Format("; {} at {}", speeds, size));
}

std::string ShortNames::Legend() const {
  return short_.empty() ? ""
                        : "Names are shortened. --full-names shows those that --filter and rules "
                          "match.";
}

}  // namespace rankbench::compare
