#pragma once

#include <cstdio>
#include <fstream>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "rankbench/common/result/choice.h"
#include "rankbench/common/result/row.h"

namespace rankbench {

// NCCL tells what it chose only in its log. So the log goes to a temporary file, unless the user
// has asked for it, in which case nothing is learned. Make one before the first NCCL call.
class NcclLog {
 public:
  // `reopen` is ncclResetDebugInit, after which NCCL reads the log's variables again and starts the
  // file anew. It is null before NCCL 2.24.
  explicit NcclLog(void (*reopen)());

  // Reads what is new, and passes on what NCCL_DEBUG=VERSION or WARN asked for. Any thread may call
  // it.
  void Read();

  // The network, the transports and GPUDirect, as far as this rank has connected.
  Context Describe();

  // Has NCCL log its choices while `calls` run, which costs each of them a write to the file, and
  // returns the last.
  std::optional<Choice> ChoiceFor(const std::function<void()>& calls);

 private:
  void ReadLines();
  void Note(std::string_view line);

  // Returns the last choice that was logged up to now.
  std::optional<Choice> ListenTo(const char* subsystems);

  void (*reopen_)();
  bool pass_warnings_;
  bool pass_version_;

  std::mutex mutex_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::ifstream reader_;
  std::string network_;
  std::set<std::string> transports_;
  std::optional<bool> gpudirect_;
  std::optional<Choice> choice_;
};

}  // namespace rankbench
