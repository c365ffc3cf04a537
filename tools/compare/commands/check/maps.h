#pragma once

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/commands/check/health.h"

namespace rankbench::compare {

// Adds a section with heat maps of the hosts and of their pairs, if there is something to draw.
void AddMaps(const FleetHealth& fleet, Document& document);

}  // namespace rankbench::compare
