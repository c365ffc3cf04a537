#pragma once

#include <vector>

#include "rankbench/benchmarks/traffic/schedule.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench::traffic {

// The fixture of a family whose cases are schedules.
class ScheduleFixture : public Fixture {
 public:
  void DeclareFlags(Flags& flags) override;
  FamilyInfo Describe() const override;

 protected:
  static constexpr const char* kFlagsHeading = "Traffic";

  void Add(Suite& suite, const Case& named, Schedule schedule) const;

  const Schedule& schedule() const { return parameter<Schedule>(); }

  // Times the running case's step, then its parts, and checks the data. Returns this rank's time
  // for each task within the step.
  std::vector<double> Measure(benchmark::State& state);

  // Counts the collectives of a step and their bytes, on the rank that has the most.
  void CountCollectives(benchmark::State& state) const;

  // Labels the row with `label`, and on one rank with what that does to a collective.
  void Label(benchmark::State& state, std::string label) const;

  // The largest sum that any rank has of `value` over the transfers that it takes part in.
  double MostOnAnyRank(const std::function<double(std::size_t task)>& value) const;

 private:
  bool print_schedule_ = false;
};

}  // namespace rankbench::traffic
