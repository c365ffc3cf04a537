#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// What a run's file says about the run, apart from its times. It points into the launch.
struct Notice {
  const Launch* run = nullptr;
  std::string_view text;
};

// Both are newest first.
struct Notices {
  std::vector<Notice> incomplete;  // The runs that crashed or were cut short, with the reason.
  std::vector<Notice> findings;    // Those stored in the files, such as a throttled GPU.
};

// `runs` are oldest first.
Notices NoticesOf(const std::vector<Launch>& runs);

// Puts the notices in front of the document's sections, and counts them in its title. Those beyond
// the newest few go to its end, so that they do not bury the steps.
void LeadWithNotices(const Notices& notices, Document& document);

}  // namespace rankbench::compare
