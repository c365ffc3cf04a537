// Prints a result file as rankbench printed it on the console, for the golden files.

#include <cstdio>

#include "rankbench/fixtures/output/saver.h"
#include "rankbench/tools/compare/read/load.h"

int main(int /*argc*/, char** argv) {
  using namespace rankbench;
  Launch launch = compare::LoadFile(argv[1], {.all_counters = true});
  launch.rows = launch.Summarize();
  std::fputs(Render(launch, Format::kConsole, {}, false).Whole().c_str(), stdout);
}
