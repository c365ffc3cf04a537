#pragma once

#include <map>
#include <string>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// By host, a sentence for each setting in which it differs from what more than half of the hosts
// have. A run on several hosts does not say whose settings it records, so only the others count.
std::map<std::string, std::vector<std::string>> FindOddSettings(
    const std::vector<Launch>& launches);

}  // namespace rankbench::compare
