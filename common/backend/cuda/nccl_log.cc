#include "rankbench/common/backend/cuda/nccl_log.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <system_error>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/describe.h"

namespace rankbench {
namespace {

// Nothing in it is logged for each call.
constexpr const char* kQuietSubsystems = "INIT";

bool LevelIs(const char* level) {
  return strcasecmp(NcclSetting("NCCL_DEBUG").c_str(), level) == 0;
}

bool Says(std::string_view line, std::string_view words) {
  return line.find(words) != std::string_view::npos;
}

// What follows `start`, up to one of the characters `ends`. Empty without `start`.
std::string_view After(std::string_view line, std::string_view start, std::string_view ends = " ") {
  if (!Says(line, start)) return {};
  line.remove_prefix(line.find(start) + start.size());
  return line.substr(0, line.find_first_of(ends));
}

int NumberAfter(std::string_view line, std::string_view start) {
  return ParseNumber<int>(After(line, start, " .}")).value_or(0);
}

// As NCCL_ALGO and NCCL_PROTO spell it.
std::string_view Spelled(std::string_view logged) {
  constexpr auto kSpellings = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"RING", "Ring"},
       {"TREE", "Tree"},
       {"NVLS_TREE", "NVLSTree"},
       {"COLLNET_CHAIN", "CollnetChain"},
       {"COLLNET_DIRECT", "CollnetDirect"},
       {"SIMPLE", "Simple"}});
  for (const auto& [in_log, spelled] : kSpellings) {
    if (logged == in_log) return spelled;
  }
  return logged;
}

// AllReduce: 4096 Bytes -> Algo RING proto LL channel{Lo..Hi}={0..3}
// AllReduce [Symmetric]: 4096 Bytes -> Kernel AllReduce_AGxLL_R nchannels 1 nthreads 512
// AllGather [Copy Engine]: 4096 Bytes -> cudaMemcpy
std::optional<Choice> ChoiceIn(std::string_view line) {
  if (Says(line, " Bytes -> Algo ")) {
    const std::string_view range = After(line, "channel{Lo..Hi}=");
    return Choice{.name = fmt::format("{}/{}", Spelled(After(line, " Algo ")),
                                      Spelled(After(line, " proto "))),
                  .channels = NumberAfter(range, "..") - NumberAfter(range, "{") + 1};
  }
  if (Says(line, " [Symmetric]: ")) {
    return Choice{Choice::Engine::kSymmetricKernel,
                  fmt::format("Symmetric/{}", After(line, " Kernel ")),
                  NumberAfter(line, " nchannels ")};
  }
  // NCCL 2.28 logs only the last of these, at a communicator's first call on the copy engines.
  if (Says(line, " [Copy Engine]: ") || Says(line, " [Hierarchical CE]: ") ||
      Says(line, " Init CE, ")) {
    return Choice{Choice::Engine::kCopyEngines, "CopyEngine"};
  }
  return std::nullopt;
}

}  // namespace

NcclLog::NcclLog(void (*reopen)())
    : reopen_(reopen),
      pass_warnings_(LevelIs("WARN")),
      pass_version_(pass_warnings_ || LevelIs("VERSION")) {
  if (LevelIs("INFO") || LevelIs("TRACE") || !NcclSetting("NCCL_DEBUG_FILE").empty()) return;
  file_.reset(std::tmpfile());
  if (!file_) return;
  const std::string path = "/proc/self/fd/" + std::to_string(fileno(file_.get()));
  reader_.open(path);
  if (!reader_.is_open()) return;
  setenv("NCCL_DEBUG", "INFO", 1);
  setenv("NCCL_DEBUG_SUBSYS", kQuietSubsystems, 1);
  setenv("NCCL_DEBUG_FILE", path.c_str(), 1);
}

void NcclLog::Read() {
  const std::scoped_lock lock(mutex_);
  ReadLines();
}

Context NcclLog::Describe() {
  const std::scoped_lock lock(mutex_);
  ReadLines();
  Context context;
  if (!network_.empty()) context["nccl_network"] = network_;
  if (!transports_.empty()) {
    context["nccl_transports"] = fmt::to_string(fmt::join(transports_, ","));
  }
  if (gpudirect_) context["nccl_gpudirect"] = *gpudirect_ ? "on" : "off";
  return context;
}

std::optional<Choice> NcclLog::ChoiceFor(const std::function<void()>& calls) {
  ListenTo("INIT,TUNING");
  try {
    calls();
  } catch (...) {
    ListenTo(kQuietSubsystems);
    throw;
  }
  return ListenTo(kQuietSubsystems);
}

void NcclLog::ReadLines() {
  reader_.clear();
  for (std::string line; std::getline(reader_, line);) Note(line);
}

// Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM
// Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/0/GDRDMA
void NcclLog::Note(std::string_view line) {
  const std::vector<std::string_view> route = Split(After(line, "] via ", "\n"), '/');
  if (route.size() > 1) {
    transports_.insert(fmt::format("{}/{}", route[0], route[1]));
    if (route[0].ends_with("NET")) gpudirect_ = gpudirect_.value_or(false) || Says(line, "/GDRDMA");
  } else if (Says(line, " NVLS comm ")) {
    transports_.insert("NVLS");
  } else if (Says(line, " Using network ")) {
    network_ = Trim(After(line, " Using network ", "\n"));
  } else if (std::optional<Choice> choice = ChoiceIn(line)) {
    choice_ = std::move(choice);
  } else if ((pass_warnings_ && Says(line, "NCCL WARN")) ||
             (pass_version_ && Says(line, "NCCL version "))) {
    std::cerr << fmt::format("{}\n", line);
  }
}

// NCCL empties the file only when it next logs. Doing so here tells the reader where it starts.
std::optional<Choice> NcclLog::ListenTo(const char* subsystems) {
  if (reopen_ == nullptr || !reader_.is_open()) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  ReadLines();
  setenv("NCCL_DEBUG_SUBSYS", subsystems, 1);
  reopen_();
  if (ftruncate(fileno(file_.get()), 0) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot empty NCCL's log");
  }
  reader_.clear();
  reader_.seekg(0);
  return std::exchange(choice_, std::nullopt);
}

}  // namespace rankbench
