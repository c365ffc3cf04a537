#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "rankbench/benchmarks/training/data/decoder.h"
#include "rankbench/benchmarks/training/data/pipeline.h"

namespace rankbench {

// From Submit until it is done, it belongs to the workers.
struct Job {
  std::vector<DecodeItem> items;
  Bytes decoded;
  Bytes pinned;  // Unless it is empty, the pinning thread copies the whole batch here.

 private:
  friend class Workers;
  std::size_t steps_left_ = 0;
};

// The threads that decode batches, and the one that pins them. With no workers, the caller does
// both while it waits. One thread makes all calls; those that wait rethrow what a worker threw.
class Workers {
 public:
  Workers(Decoder& decoder, const Pipeline& pipeline);

  void Submit(Job& job);
  bool IsDone(const Job& job);
  void Wait(const Job& job);

  std::int64_t jobs_done();
  void WaitUntilDone(std::int64_t jobs);

  // As WaitUntilDone, but what no thread has begun yet is left undone.
  void SkipUntilDone(std::int64_t jobs);

 private:
  struct Step {
    Job* job;
    std::size_t first = 0;
    std::size_t count = 0;
  };
  struct Queue {
    std::deque<Step> steps;
    std::condition_variable_any filled;
  };
  using Lock = std::unique_lock<std::mutex>;

  template <typename Condition>
  void Await(const Condition& condition);
  void Serve(const std::stop_token& stop, Queue& queue, std::size_t worker);
  void RunNext(Lock& lock, Queue& queue, std::size_t worker);

  Decoder& decoder_;
  std::size_t image_bytes_;

  std::mutex mutex_;
  Queue decoding_;
  Queue pinning_;
  std::condition_variable job_done_;
  std::int64_t jobs_done_ = 0;
  bool skipping_ = false;
  std::exception_ptr failure_;

  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace rankbench
