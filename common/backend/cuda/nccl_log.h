#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "rankbench/common/base/descriptor.h"
#include "rankbench/common/result/choice.h"
#include "rankbench/common/result/row.h"

namespace rankbench {

// NCCL tells what it chose only in its log. So the log goes into a pipe, from which a thread passes
// on at once what the user has asked for. Make one before the first NCCL call.
class NcclLog {
 public:
  // `reopen` is ncclResetDebugInit, after which NCCL reads the log's variables again. It is null
  // before NCCL 2.24.
  explicit NcclLog(void (*reopen)());
  ~NcclLog();

  // The network, the transports and GPUDirect, as far as this rank has connected.
  Context Describe();

  // Has NCCL log its choices while `calls` run, which costs each of them a write, and returns the
  // last. It returns none where the user reads the whole log, which that would fill.
  std::optional<Choice> ChoiceFor(const std::function<void()>& calls);

 private:
  void Follow();
  void ReadLines();
  void Note(std::string_view line);

  // Returns the last choice that was logged up to now.
  std::optional<Choice> ListenTo(const char* subsystems);

  void (*reopen_)();
  bool pass_all_;
  bool pass_warnings_;
  bool pass_version_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> users_file_{nullptr, std::fclose};
  int pipe_ = -1;  // Its end for reading.
  Descriptor stop_;
  std::thread follower_;

  std::mutex mutex_;
  std::string unfinished_line_;
  std::string network_;
  std::set<std::string> transports_;
  std::optional<bool> gpudirect_;
  std::optional<Choice> choice_;
};

}  // namespace rankbench
