#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

// A warning for each of `requested` that the training family named in `filter` lacks, unless the
// filter names the model's own family too. Or one for all of them, where the filter names
// fsdp_traffic alone.
std::vector<std::string> DescribeForeignModels(std::span<const std::string> requested,
                                               std::string_view filter);

}  // namespace rankbench
