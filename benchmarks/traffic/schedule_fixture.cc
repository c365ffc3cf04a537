#include "rankbench/benchmarks/traffic/schedule_fixture.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "rankbench/benchmarks/traffic/engine.h"
#include "rankbench/common/base/statistics.h"

namespace rankbench::traffic {
namespace {

using Part = Engine::Part;

// Events would slow the timed steps down, so the parts have runs of their own: one for every
// kStepsPerRun steps, up to a number whose median is steady.
constexpr std::int64_t kStepsPerRun = 4;
constexpr std::int64_t kMostRuns = 15;

// Each task's median time in each part. The parts take turns, so that they see the same clocks.
std::map<Part, std::vector<double>> TimeParts(Engine& engine, const std::vector<Part>& parts,
                                              std::int64_t steps) {
  std::map<Part, std::vector<std::vector<double>>> by_task;
  for (auto runs = std::min(steps / kStepsPerRun + 1, kMostRuns); runs > 0; --runs) {
    for (const Part part : parts) {
      const std::vector<double> seconds = engine.TimeTasks(part);
      by_task[part].resize(seconds.size());
      for (std::size_t i = 0; i < seconds.size(); ++i) by_task[part][i].push_back(seconds[i]);
    }
  }
  std::map<Part, std::vector<double>> medians;
  for (const auto& [part, tasks] : by_task) {
    for (const std::vector<double>& runs : tasks) medians[part].push_back(Median(runs));
  }
  return medians;
}

}  // namespace

void ScheduleFixture::DeclareFlags(Flags& flags) {
  flags.Under(kFlagsHeading)
      .Switch("print_schedule", print_schedule_, "Print the tasks of each schedule before the run");
}

FamilyInfo ScheduleFixture::Describe() const {
  return {.counters = {{"exposed_comm_ms", "ms", Better::kLower, false, "exposed comm"},
                       {"comm_ms", "ms", Better::kLower, false, "comm alone"},
                       {"compute_ms", "ms", Better::kLower, false, "compute alone"},
                       {"comm_slowdown", "", Better::kLower, false, "comm slowdown"},
                       {"compute_slowdown", "", Better::kLower, false, "compute slowdown"}}};
}

void ScheduleFixture::Add(Suite& suite, const Case& named, Schedule schedule) const {
  Case& added = suite.Add(named);
  added.parameter = std::move(schedule);
  if (!print_schedule_ || suite.world().rank() != 0) return;
  added.prepare = [&added] {
    fmt::print("{}\n{}\n", added.FullName(), std::any_cast<Schedule&>(added.parameter).Text());
  };
}

std::vector<double> ScheduleFixture::Measure(benchmark::State& state) {
  const std::vector<Task>& tasks = schedule().tasks;
  auto& engine = Keep<Engine>(schedule(), *this);
  const Measurement step =
      Time(state, {.operation = [&] { engine.EnqueueStep(); }, .wait = [&] { engine.Wait(); }});

  const bool computes = schedule().HasProducts();
  const bool pauses = std::ranges::max(tasks, {}, &Task::start_seconds).start_seconds > 0;
  std::vector<Part> parts = {Part::kAll};
  if (computes) parts.push_back(Part::kProducts);
  if (computes || pauses) parts.push_back(Part::kTransfers);
  const std::map<Part, std::vector<double>> seconds = TimeParts(engine, parts, step.iterations);

  // On the slowest rank.
  const auto busy_ms = [&](Part part, bool transfers) {
    double sum = 0;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      if (tasks[i].transfer.has_value() == transfers) sum += seconds.at(part)[i];
    }
    return group().Max(sum) * 1e3;
  };
  const double comm_ms = busy_ms(parts.back(), true);
  state.counters["comm_ms"] = comm_ms;
  if (parts.size() > 1 && comm_ms > 0) {
    state.counters["comm_slowdown"] = busy_ms(Part::kAll, true) / comm_ms;
  }
  if (computes) {
    const double compute_ms = busy_ms(Part::kProducts, false);
    state.counters["compute_ms"] = compute_ms;
    state.counters["compute_slowdown"] = busy_ms(Part::kAll, false) / compute_ms;
    state.counters["exposed_comm_ms"] = std::max(step.seconds * 1e3 - compute_ms, 0.0);
  }
  if (checks_data()) engine.Check();
  Checkpoint();  // A rank that has found wrong data is absent from what the family counts next.
  return seconds.at(Part::kAll);
}

void ScheduleFixture::CountCollectives(benchmark::State& state) const {
  state.counters["collectives"] = MostOnAnyRank([](std::size_t /*task*/) { return 1; });
  state.counters["bytes"] =
      MostOnAnyRank([&](std::size_t task) { return schedule().tasks[task].transfer->bytes; });
}

void ScheduleFixture::Label(benchmark::State& state, std::string label) const {
  if (ranks() == 1) label += label.empty() ? "one rank: local copies" : "; one rank: local copies";
  state.SetLabel(label);
}

double ScheduleFixture::MostOnAnyRank(const std::function<double(std::size_t)>& value) const {
  double sum = 0;
  for (std::size_t i = 0; i < schedule().tasks.size(); ++i) {
    if (schedule().TakesPart(i, rank())) sum += value(i);
  }
  return group().Max(sum);
}

}  // namespace rankbench::traffic
