// The transfers of a schedule as one rank makes them: their buffers, communicators and checks.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "rankbench/benchmarks/traffic/schedule.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench::traffic {

class Transfers {
 public:
  // Every rank must call it. It includes a Checkpoint.
  Transfers(const Schedule& schedule, const Fixture& fixture);

  bool TakesPart(std::size_t task) const { return calls_.contains(task); }

  // Queues the transfer of a task that this rank takes part in.
  void Enqueue(std::size_t task, Stream& stream) const;

  // Gives the task's transfer known inputs and poisons its output, calls `run`, which must queue it
  // and wait for it, and checks the result. Throws WrongData.
  void Check(std::size_t task, const std::function<void()>& run) const;

 private:
  struct Call {
    const Transfer* transfer = nullptr;
    int member = 0;  // This rank's position in the group.
    int members = 0;
    Reduction reduction;
    Bytes send;
    Bytes receive;

    // The sizes of the blocks of either buffer.
    std::vector<std::size_t> SendSizes() const;
    std::vector<std::size_t> ReceiveSizes() const;
  };

  void Allocate(Device& device);
  void Connect(const Schedule& schedule, const Fixture& fixture);

  Stream& stream_;
  std::map<std::size_t, Call> calls_;  // By task.
  std::vector<Buffer> buffers_;
  std::vector<std::unique_ptr<Communicator>> own_communicators_;
  std::vector<Communicator*> communicators_;  // By group. Null for those that lack this rank.
};

}  // namespace rankbench::traffic
