#include "rankbench/common/backend/host/host_stream.h"

#include <chrono>
#include <cstring>
#include <future>

namespace rankbench {
namespace {

using Clock = std::chrono::steady_clock;

class HostEvent final : public Event {
 public:
  HostEvent(std::shared_future<Clock::time_point> reached, std::function<void()> flush)
      : reached_(std::move(reached)), flush_(std::move(flush)) {}

  void Wait() override { Reached(); }

  double SecondsSince(Event& earlier) override {
    const Clock::time_point end = Reached();
    return std::chrono::duration<double>(end - static_cast<HostEvent&>(earlier).Reached()).count();
  }

  bool IsComplete() override {
    return reached_.wait_for(Clock::duration::zero()) == std::future_status::ready;
  }

  Clock::time_point Reached() const {
    flush_();
    return reached_.get();
  }

 private:
  std::shared_future<Clock::time_point> reached_;
  std::function<void()> flush_;
};

}  // namespace

void HostStream::Copy(Bytes to, ConstBytes from) {
  Run([=] { std::memcpy(to.data(), from.data(), from.size()); });
}

std::unique_ptr<Event> HostStream::Record() {
  const auto reached = std::make_shared<std::promise<Clock::time_point>>();
  auto future = reached->get_future().share();
  Run([reached] { reached->set_value(Clock::now()); });
  return std::make_unique<HostEvent>(std::move(future), MakeFlush());
}

void HostStream::RecordAgain(Event& event) {
  static_cast<HostEvent&>(event) = static_cast<HostEvent&>(*Record());
}

void HostStream::After(Event& event) {
  Run([copy = static_cast<HostEvent&>(event)] { copy.Reached(); });
}

}  // namespace rankbench
