#include "rankbench/tools/compare/gate/rules.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>

#include "rankbench/common/base/duration.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/sweep.h"
#include "rankbench/tools/compare/read/text_file.h"

namespace rankbench::compare {
namespace {

using Setting = std::function<void(Policy&)>;

std::string_view TakePattern(std::string_view& line) {
  const bool quoted = line.front() == '"' || line.front() == '\'';
  const std::size_t end =
      quoted ? line.find(line.front(), 1) : std::min(line.size(), line.find_first_of(" \t"));
  if (end == std::string_view::npos) {
    throw InputError("the quote around the regular expression is not closed");
  }
  const std::string_view pattern = quoted ? line.substr(1, end - 1) : line.substr(0, end);
  line.remove_prefix(quoted ? end + 1 : end);
  return pattern;
}

// The settings of a rule, up to a comment. "busbw_GBps >= 400" and "threshold=5 %" are one each.
std::vector<std::string> SettingWords(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : Words(text)) {
    if (word.starts_with('#')) break;
    const bool continues =
        !words.empty() && (words.back().ends_with('=') || Contains("=<>%", word.substr(0, 1)));
    (continues ? words.back() : words.emplace_back()) += word;
  }
  return words;
}

double ParseBound(std::string_view counter, std::string_view text) {
  const bool is_time = counter == kRealTime || counter == kCpuTime;
  std::optional<double> bound = is_time ? ParseDuration(text) : ParseNumber<double>(text);
  if (is_time && !text.ends_with('s')) bound.reset();  // "2m" is a slip for "2ms", and never fails.
  if (!bound || !std::isfinite(*bound)) {
    throw InputError(Format("'{}' is not a limit such as {}", Excerpt(text),
                            is_time ? "2ms or 350us" : "400 or 0.9"));
  }
  return *bound;
}

std::optional<Limit> ParseLimit(std::string_view word) {
  const std::size_t sign = std::min(word.find(">="), word.find("<="));
  if (sign == 0 || sign == std::string_view::npos) return std::nullopt;
  const std::string_view counter = word.substr(0, sign);
  return Limit{std::string(counter), word[sign] == '>', ParseBound(counter, word.substr(sign + 2))};
}

// Of the settings that name the counter to judge.
std::optional<Better> ParseDirection(std::string_view word) {
  if (word.ends_with('=')) return std::nullopt;
  if (word.starts_with("higher=")) return Better::kHigher;
  if (word.starts_with("lower=")) return Better::kLower;
  if (word.starts_with("judge=")) return Better::kNeither;
  return std::nullopt;
}

Setting ParseSetting(std::string_view word) {
  constexpr std::string_view kThreshold = "threshold=";
  if (word == "ignore") return [](Policy& policy) { policy.ignored = true; };
  if (word == "allow=failed") return [](Policy& policy) { policy.may_fail = true; };
  if (word == "allow=missing") return [](Policy& policy) { policy.may_be_missing = true; };
  if (word.starts_with(kThreshold)) {
    return [threshold = ParseThreshold(word.substr(kThreshold.size()))](Policy& policy) {
      policy.threshold = threshold;
    };
  }
  throw InputError(
      Format("'{}' is not a setting. There are threshold=10%, ignore, allow=missing, allow=failed, "
             "judge=COUNTER, higher=COUNTER, lower=COUNTER, COUNTER>=LIMIT and COUNTER<=LIMIT",
             Excerpt(word)));
}

}  // namespace

Rules Rules::Load(const std::string& path) {
  std::string text;
  try {
    text = ReadText(path);
  } catch (const InputError& error) {
    throw InputError(Format("{}: {}", path, error.what()));
  }
  return Parse(text, path);
}

Rules Rules::Parse(std::string_view text, std::string_view file_name) {
  if (Trim(text).empty()) {
    throw InputError(Format("{}: it is empty; to have no rules, write `version 1`", file_name));
  }
  Rules rules;
  int number = 0;
  // Old Macs end lines with a carriage return alone.
  for (const std::string_view line : Split(text, Contains(text, "\n") ? '\n' : '\r')) {
    const std::string place = Format("{}:{}", file_name, ++number);
    try {
      rules.ParseLine(Trim(line), place);
    } catch (const InputError& error) {
      throw InputError(Format("{}: {}", place, error.what()));
    }
  }
  return rules;
}

void Rules::ParseLine(std::string_view line, std::string place) {
  if (line.empty() || line.starts_with('#')) return;
  const std::string_view pattern = TakePattern(line);
  const std::vector<std::string> words = SettingWords(line);
  if (pattern == "version" && words.size() == 1 && IsDigit(words[0].front())) {
    if (words[0] != "1") {
      throw InputError(Format("this program reads rules of version 1, not {}", Excerpt(words[0])));
    }
    return;
  }
  if (words.empty()) {
    throw InputError(
        "a rule is a regular expression and its settings, such as `^d2d_copy threshold=10%`");
  }
  Rule rule{.place = std::move(place), .pattern = Regex(std::string(pattern))};
  for (const std::string& word : words) {
    if (const auto limit = ParseLimit(word)) {
      counters_.push_back(limit->counter);
      rule.has_limit = true;
      rule.settings.emplace_back([limit](Policy& policy) { policy.limits.push_back(*limit); });
    } else if (const auto better = ParseDirection(word)) {
      rule.settings.emplace_back([better, counter = counters_.emplace_back(
                                              word.substr(word.find('=') + 1))](Policy& policy) {
        policy.counter = counter;
        policy.better = *better;
      });
    } else {
      rule.settings.push_back(ParseSetting(word));
    }
  }
  rules_.push_back(std::move(rule));
}

Policy Rules::Apply(std::string_view name, Policy policy) {
  if (rules_.empty()) return policy;
  const std::string terminated(name);
  for (Rule& rule : rules_) {
    if (!rule.pattern.FoundIn(terminated)) continue;
    rule.used = true;
    for (const Setting& setting : rule.settings) setting(policy);
  }
  return policy;
}

void Rules::CheckUsed(Warnings& warnings) const {
  for (const Rule& rule : rules_) {
    if (rule.used) continue;
    const std::string message =
        Format("{}: '{}' matches no benchmark", rule.place, rule.pattern.text());
    if (rule.has_limit) throw InputError(message + ", so its limit checks nothing");
    warnings.push_back(message);
  }
}

void SettleDirection(const Launch& launch, const Name& name, Policy& policy, Warnings& warnings) {
  const std::string& counter = policy.counter;
  const Better described = counter == kRealTime || counter == kCpuTime
                               ? Better::kLower
                               : launch.Describe(name.family()).Counter(counter).better;
  if (policy.better == Better::kNeither) policy.better = described;
  if (policy.better == Better::kNeither) {
    throw InputError(
        Format("{0} does not say which way is better for {1}, so the rule needs higher={1} or "
               "lower={1} instead of judge={1}",
               launch.path, counter));
  }
  if (described != Better::kNeither && described != policy.better) {
    warnings.push_back(Format("{} is better for {}, but a rule judges it the other way",
                              kBetterNames.at(static_cast<std::size_t>(described)), counter));
  }
}

double ParseThreshold(std::string_view text) {
  const double percent =
      text.ends_with('%') ? ParseNumber<double>(Trim(text.substr(0, text.size() - 1))).value_or(-1)
                          : -1;
  if (text == "0") return 0;
  if (!std::isfinite(percent) || percent < 0) {
    throw InputError(Format("'{}' is not a threshold such as 5% or 0.5%", Excerpt(text)));
  }
  return percent / 100;
}

}  // namespace rankbench::compare
