#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "rankbench/common/backend/host/host_stream.h"

namespace rankbench {

// Runs its work on a thread of its own, and finishes it before it is destroyed. Work that throws
// ends the job.
class ThreadStream final : public HostStream {
 public:
  ThreadStream();
  ~ThreadStream() override { RunDeferred(); }

  void Wait() override { Record()->Wait(); }

  // Queues work that only the calling thread may do, such as a call of MPI. It keeps its place in
  // the stream, and runs once that thread waits for any ThreadStream or for one of their events.
  // What it throws comes out of that wait.
  void Defer(const std::function<void()>& work);

  // Runs what this thread has deferred on all streams, in the order in which it was queued.
  static void RunDeferred();

 private:
  void Push(const std::function<void()>& work) override;
  std::function<void()> MakeFlush() override { return RunDeferred; }
  void Work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any pushed_;
  std::deque<std::function<void()>> queue_;
  std::jthread worker_;
};

}  // namespace rankbench
