#include "rankbench/common/tests/support/deferring_device.h"

#include <deque>

namespace rankbench {
namespace {

struct Backlog {
  void RunUntil(std::size_t count) {
    const std::scoped_lock lock(*mutex);
    while (started < count) {
      const std::function<void()> next = std::move(work.front());
      work.pop_front();
      ++started;
      next();
    }
  }

  std::shared_ptr<std::recursive_mutex> mutex;
  std::deque<std::function<void()>> work;
  std::size_t started = 0;
};

class DeferringStream final : public HostStream {
 public:
  explicit DeferringStream(const std::shared_ptr<std::recursive_mutex>& mutex)
      : HostStream(Runs::kLater), backlog_(std::make_shared<Backlog>(Backlog{.mutex = mutex})) {}

  void Wait() override { MakeFlush()(); }

 private:
  void Push(const std::function<void()>& work) override {
    const std::scoped_lock lock(*backlog_->mutex);
    backlog_->work.push_back(work);
  }

  std::function<void()> MakeFlush() override {
    const std::scoped_lock lock(*backlog_->mutex);
    return [backlog = backlog_, count = backlog_->started + backlog_->work.size()] {
      backlog->RunUntil(count);
    };
  }

  std::shared_ptr<Backlog> backlog_;
};

}  // namespace

std::unique_ptr<Stream> DeferringDevice::NewStream() {
  return std::make_unique<DeferringStream>(mutex_);
}

}  // namespace rankbench
