#pragma once

#include <vector>

#include "rankbench/common/result/result.h"
#include "rankbench/tools/compare/read/json_parser.h"

namespace rankbench::compare {

// These read what rankbench adds to Google Benchmark's JSON. A later release may write more, so
// what they do not know keeps its default.

Families ReadFamilies(const JsonValue& families);

rankbench::Timeline ReadTimeline(const JsonValue& json);

// From "finding_details", or else from the sentences in "findings".
std::vector<Finding> ReadFindings(const JsonValue& document);

}  // namespace rankbench::compare
