#include "rankbench/benchmarks/traffic/schedule_fixture.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <thread>
#include <vector>

#include "rankbench/benchmarks/traffic/transfers.h"
#include "rankbench/common/backend/matrix_products.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/statistics.h"

namespace rankbench::traffic {
namespace {

// Runs a schedule on one rank: its transfers on one stream, and its products on another. Every rank
// must make every call.
class Engine {
 public:
  // Either part alone runs back to back, without waiting for the other or for its start times.
  enum class Part { kAll, kTransfers, kProducts };

  // Both arguments must outlive it.
  Engine(const Schedule& schedule, const Fixture& fixture);

  void EnqueueStep() { Enqueue(Part::kAll, /*timed=*/false); }
  void Wait();

  // Aligns the ranks, runs the part, and returns the time that the device spent on each task. That
  // is 0 for a task that this rank did not run.
  std::vector<double> TimeTasks(Part part);

  // Checks each distinct transfer beside a product, and the products of one more step. Throws
  // WrongData.
  void Check();

 private:
  struct Marks {
    std::unique_ptr<Event> start;
    std::unique_ptr<Event> end;
  };

  std::vector<Marks> Enqueue(Part part, bool timed);
  Stream& transfer_stream() { return transfer_stream_ ? *transfer_stream_ : fixture_.stream(); }

  const Schedule& schedule_;
  const Fixture& fixture_;
  std::vector<bool> awaited_;  // By task.

  // Null without products, when the transfers have the main stream.
  std::unique_ptr<Stream> transfer_stream_;
  std::unique_ptr<Stream> product_stream_;

  std::map<Product, RandomProduct> products_;  // Those of one shape share their matrices.
  std::optional<Transfers> transfers_;
};

Engine::Engine(const Schedule& schedule, const Fixture& fixture)
    : schedule_(schedule), fixture_(fixture), awaited_(schedule.tasks.size()) {
  Device& device = fixture.device();
  if (schedule.HasProducts()) {
    transfer_stream_ = device.NewStream();
    product_stream_ = device.NewStream();
  }
  for (const Task& task : schedule.tasks) {
    if (task.after) awaited_[*task.after] = true;
    for (const Product& product : task.products) {
      const auto [m, n, k] = product;
      const ProductShape shape = {Precision::kBf16, static_cast<std::size_t>(m),
                                  static_cast<std::size_t>(n), static_cast<std::size_t>(k)};
      products_.try_emplace(product, device, *product_stream_, shape);
    }
  }
  transfers_.emplace(schedule, fixture);  // Last, for its Checkpoint.
}

std::vector<Engine::Marks> Engine::Enqueue(Part part, bool timed) {
  const auto begin = std::chrono::steady_clock::now();
  std::vector<Marks> marks(schedule_.tasks.size());
  for (std::size_t i = 0; i < marks.size(); ++i) {
    const Task& task = schedule_.tasks[i];
    const bool runs = task.transfer ? part != Part::kProducts && transfers_->TakesPart(i)
                                    : part != Part::kTransfers;
    if (!runs) continue;
    Stream& stream = task.transfer ? transfer_stream() : *product_stream_;
    if (task.after && marks[*task.after].end) stream.After(*marks[*task.after].end);
    if (part == Part::kAll && task.start_seconds > 0) {
      std::this_thread::sleep_until(begin + std::chrono::duration<double>(task.start_seconds));
    }
    if (timed) marks[i].start = stream.Record();
    if (task.transfer) transfers_->Enqueue(i, stream);
    for (const Product& product : task.products) products_.at(product).Enqueue();
    if (timed || awaited_[i]) marks[i].end = stream.Record();
  }
  return marks;
}

void Engine::Wait() {
  transfer_stream().Wait();
  if (product_stream_) product_stream_->Wait();
}

std::vector<double> Engine::TimeTasks(Part part) {
  fixture_.group().Barrier();
  const std::vector<Marks> marks = Enqueue(part, /*timed=*/true);
  Wait();
  std::vector<double> seconds(marks.size());
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if (marks[i].start) seconds[i] = marks[i].end->SecondsSince(*marks[i].start);
  }
  return seconds;
}

// A rank that has found wrong data goes on to the end, since the others wait for it.
void Engine::Check() {
  std::optional<std::string> fault;
  const auto check = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const WrongData& error) {
      fault = fault.value_or(error.what());
    }
    fixture_.Progress();
  };
  std::set<Transfer> checked;
  for (std::size_t i = 0; i < schedule_.tasks.size(); ++i) {
    if (!transfers_->TakesPart(i) || !checked.insert(*schedule_.tasks[i].transfer).second) continue;
    const auto run = [&] {
      transfers_->Enqueue(i, transfer_stream());
      if (!products_.empty()) products_.begin()->second.Enqueue();
      Wait();
    };
    check([&] { transfers_->Check(i, run); });
  }
  for (RandomProduct& product : products_ | std::views::values) product.Poison();
  if (!products_.empty()) EnqueueStep();
  Wait();
  for (RandomProduct& product : products_ | std::views::values) check([&] { product.Check(); });
  if (fault) throw WrongData(*fault);
}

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
                       {"compute_slowdown", "", Better::kLower, false, "compute slowdown"},
                       {.name = "collectives", .whole = true}}};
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
