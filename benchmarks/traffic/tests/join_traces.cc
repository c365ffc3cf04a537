// join_traces RANKS FILE...: prints the schedule that replay would run, or why it would refuse.

#include <iostream>

#include "rankbench/benchmarks/traffic/trace/job_trace.h"
#include "rankbench/common/base/error.h"

int main(int argc, char** argv) {
  using namespace rankbench::traffic;
  try {
    std::vector<RankTrace> traces;
    for (int i = 2; i < argc; ++i) traces.push_back(ReadRankTrace(argv[i], std::nullopt, [] {}));
    const JobTrace job = JoinTraces(traces, std::stoi(argv[1]));
    std::cout << job.schedule.Text() << job.caveat;
    return rankbench::kExitOk;
  } catch (const std::exception& error) {
    std::cout << error.what();
    return dynamic_cast<const rankbench::InputError*>(&error) != nullptr ? rankbench::kExitBadInput
                                                                         : rankbench::kExitFailed;
  }
}
