// Runs a schedule on one rank: its transfers on one stream, and its products on another.

#pragma once

#include <map>
#include <memory>
#include <vector>

#include "rankbench/benchmarks/traffic/transfers.h"
#include "rankbench/common/backend/matrix_products.h"

namespace rankbench::traffic {

// Every rank must make every call.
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

}  // namespace rankbench::traffic
