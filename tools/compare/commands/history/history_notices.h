#pragma once

#include "rankbench/tools/compare/commands/history/notices.h"
#include "rankbench/tools/compare/document/document.h"

namespace rankbench::compare {

// Puts the notices in front of the document's sections, and counts them in its title. Those beyond
// the newest few go to its end, so that they do not bury the steps.
void LeadWithNotices(const Notices& notices, Document& document);

}  // namespace rankbench::compare
