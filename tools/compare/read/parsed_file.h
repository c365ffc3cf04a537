#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// The context key and value that mark a launch as one of nccl-tests.
inline constexpr std::string_view kSourceKey = "source";
inline constexpr std::string_view kNcclTests = "nccl-tests";

inline constexpr const char* kNoFooter =
    "a table has no footer: it is an excerpt, or the run did not finish";

// A file is unusable because its launch did not get as far as a result, and not because of how it
// is read.
class NoResult : public InputError {
 public:
  using InputError::InputError;
};

// Takes each name apart once, however many files hold it. Threads may share it.
class NameCache {
 public:
  Name Get(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = names_.find(text); known != names_.end()) return known->second;
    Name name = Name::Parse(text);
    names_.emplace(name.text(), name);
    return name;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string_view, Name> names_;  // A key points into its value.
};

struct ReadOptions {
  // Counters cost time and memory, so only these and the headlines are kept, unless `all_counters`
  // is set.
  std::vector<std::string> counters;
  bool all_counters = false;
  // For logs of nccl-tests that do not say.
  std::string operation;
  int ranks = 0;
  std::string file_name;  // It may name the operation.
  std::shared_ptr<NameCache> names = std::make_shared<NameCache>();
};

}  // namespace rankbench::compare
