#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/base/regex.h"
#include "rankbench/tools/compare/model/launch.h"
#include "rankbench/tools/compare/model/verdict.h"

namespace rankbench::compare {

// An absolute bound on a counter, or on real_time in seconds.
struct Limit {
  std::string counter;
  bool is_minimum = false;
  double value = 0;
};

// How one benchmark is judged.
struct Policy {
  double threshold = kDefaultThreshold;
  bool ignored = false;
  bool may_fail = false;
  bool may_be_missing = false;
  bool may_be_absent = false;  // Like may_be_missing, but a skip still fails the gate.
  std::string counter = std::string(kRealTime);
  Better better = Better::kLower;  // kNeither until the result file has said which.
  std::vector<Limit> limits;
};

// Completes the policy of the benchmark `name` by how `launch` describes its counter, and warns if
// a rule says otherwise. Throws InputError if neither says which way is better.
void SettleDirection(const Launch& launch, const Name& name, Policy& policy, Warnings& warnings);

// A file of rules, as the manual describes it.
class Rules {
 public:
  // Both throw InputError, with the file's name and the line.
  static Rules Load(const std::string& path);
  static Rules Parse(std::string_view text, std::string_view file_name);

  // Applies the rules that match `name`, in order, and notes them as used.
  Policy Apply(std::string_view name, Policy policy);

  // The counters that the rules need.
  const std::vector<std::string>& counters() const { return counters_; }

  // Warns of each rule that matched nothing. Throws InputError if it sets a limit, which would
  // otherwise pass for ever.
  void CheckUsed(Warnings& warnings) const;

 private:
  struct Rule {
    std::string place;
    Regex pattern;
    std::vector<std::function<void(Policy&)>> settings;
    bool has_limit = false;
    bool used = false;
  };

  void ParseLine(std::string_view line, std::string place);

  std::vector<Rule> rules_;
  std::vector<std::string> counters_;
};

// "5%" is 0.05. Throws InputError, also for a bare number, which could mean either.
double ParseThreshold(std::string_view text);

}  // namespace rankbench::compare
