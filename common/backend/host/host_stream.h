#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "rankbench/common/backend/device.h"

namespace rankbench {

// A stream whose work is functions on the host. This one runs each as it is queued; a subclass
// runs them later.
class HostStream : public Stream {
 public:
  HostStream() = default;

  template <typename Work>
  void Run(Work&& work) {
    if (runs_ != Runs::kAtOnce) {
      Push(std::forward<Work>(work));
    } else {
      work();  // Wrapping it would allocate, which a 0.5 us all-reduce would show.
    }
  }

  // Otherwise its work runs on a thread that queues work or waits for it.
  bool has_own_thread() const { return runs_ == Runs::kOnOwnThread; }

  void Copy(Bytes to, ConstBytes from) override;
  std::unique_ptr<Event> Record() override;
  void RecordAgain(Event& event) override;
  void After(Event& event) override;
  void Wait() override {}
  void* native_handle() override { return nullptr; }

 protected:
  enum class Runs { kAtOnce, kLater, kOnOwnThread };

  explicit HostStream(Runs runs) : runs_(runs) {}

  virtual void Push(const std::function<void()>& work) { work(); }

  // Returns what an event recorded now must call before it blocks. It may outlive the stream.
  virtual std::function<void()> MakeFlush() {
    return [] {};
  }

 private:
  Runs runs_ = Runs::kAtOnce;
};

}  // namespace rankbench
