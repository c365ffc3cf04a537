// Writes Google Benchmark's JSON, the same with each of its versions. Its own writer puts NaN into
// the file, and knows no skipped row before 1.8.

#pragma once

#include <string>

#include "rankbench/common/base/units.h"
#include "rankbench/common/result/result.h"

namespace rankbench {

// A file's text, cut at the place where further entries go.
struct OpenText {
  std::string opening;
  std::string closing;

  std::string Whole() const { return opening + closing; }
};

OpenText WriteJson(const Launch& file, TimeUnit unit, bool aggregates_only = false);

// The text that adds one of the result's records to a file that has an entry already. For a result
// that was not measured, the record is an empty one.
std::string WriteFurtherJsonEntry(const Result& result, const Record& record, TimeUnit unit);

// Whether the file's context has `key`, from any source.
bool HasContextKey(const Launch& file, const std::string& key);

}  // namespace rankbench
