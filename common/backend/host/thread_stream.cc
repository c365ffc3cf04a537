#include "rankbench/common/backend/host/thread_stream.h"

#include <future>
#include <vector>

namespace rankbench {
namespace {

std::vector<std::function<void()>>& DeferredByThisThread() {
  thread_local std::vector<std::function<void()>> deferred;
  return deferred;
}

}  // namespace

ThreadStream::ThreadStream()
    : HostStream(Runs::kOnOwnThread),
      worker_([this](const std::stop_token& stop) { Work(stop); }) {}

void ThreadStream::Defer(const std::function<void()>& work) {
  const auto done = std::make_shared<std::promise<void>>();
  DeferredByThisThread().emplace_back([reached = std::shared_ptr(Record()), work, done] {
    reached->Wait();
    work();
    done->set_value();
  });
  // After an exception the promise is broken, which ends this wait too.
  Push([finished = done->get_future().share()] { finished.wait(); });
}

// The list is emptied first, since the work itself waits for events.
void ThreadStream::RunDeferred() {
  for (const auto& work : std::exchange(DeferredByThisThread(), {})) work();
}

void ThreadStream::Push(const std::function<void()>& work) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(work);
  }
  pushed_.notify_one();
}

void ThreadStream::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (pushed_.wait(lock, stop, [this] { return !queue_.empty(); })) {
    const std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    work();
    lock.lock();
  }
}

}  // namespace rankbench
