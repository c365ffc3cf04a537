#pragma once

#include <string>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/commands/check/health.h"

namespace rankbench::compare {

// Only a page is complete without `all_rows`. Text and Markdown keep to the worst of each list.
Document ReportHealth(const FleetHealth& fleet, Medium medium, bool all_rows);

// The failed hosts, separated by commas. Empty if there is none. A name that scontrol would misread
// is left out with a warning.
std::string WriteHostList(const FleetHealth& fleet, Warnings& warnings);

// A line for each set of hosts to run again, with commas between them.
std::string WriteReruns(const FleetHealth& fleet);

std::string WriteJson(const FleetHealth& fleet);

// A test case for each host, bad link and unusable file. One that is not healthy is skipped, unless
// it fails the check.
std::string WriteJunit(const FleetHealth& fleet);

}  // namespace rankbench::compare
