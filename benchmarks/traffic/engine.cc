#include "rankbench/benchmarks/traffic/engine.h"

#include <chrono>
#include <ranges>
#include <set>
#include <thread>

#include "rankbench/common/base/error.h"

namespace rankbench::traffic {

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

}  // namespace rankbench::traffic
