#include "rankbench/common/backend/cuda/nccl_log.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <strings.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/machine/describe.h"
#include "rankbench/common/mpi/world.h"

namespace rankbench {
namespace {

// Nothing in it is logged for each call.
constexpr const char* kQuietSubsystems = "INIT";

bool LevelIs(const char* level) {
  return strcasecmp(NcclSetting("NCCL_DEBUG").c_str(), level) == 0;
}

// NCCL_DEBUG_FILE, in which NCCL replaces %h by the host's short name and %p by the process id.
std::string UsersLogPath() {
  const std::string pattern = NcclSetting("NCCL_DEBUG_FILE");
  std::string path;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view pair = std::string_view(pattern).substr(i, 2);
    if (pair == "%h") {
      const std::string host = HostName();
      path += host.substr(0, host.find('.'));
    } else if (pair == "%p") {
      path += std::to_string(getpid());
    } else {
      path += pattern[i];
    }
    if (pair == "%h" || pair == "%p" || pair == "%%") ++i;
  }
  return path;
}

// The user's choice, and INIT, which names the network. NCCL's default has it too.
void AddInitToSubsystems() {
  const std::string chosen = NcclSetting("NCCL_DEBUG_SUBSYS");
  if (chosen.empty()) return;
  const bool excludes = chosen.starts_with('^');
  std::vector<std::string> names;
  for (const std::string_view name :
       Split(std::string_view(chosen).substr(excludes ? 1 : 0), ',')) {
    names.emplace_back(name);
  }
  std::erase_if(names,
                [](const std::string& name) { return strcasecmp(name.c_str(), "INIT") == 0; });
  if (!excludes) names.emplace_back("INIT");
  setenv("NCCL_DEBUG_SUBSYS", fmt::format("{}{}", excludes ? "^" : "", Join(names, ",")).c_str(),
         1);
}

// What follows `start`, up to one of the characters `ends`. Empty without `start`.
std::string_view After(std::string_view line, std::string_view start, std::string_view ends = " ") {
  if (!Contains(line, start)) return {};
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
  if (Contains(line, " Bytes -> Algo ")) {
    const std::string_view range = After(line, "channel{Lo..Hi}=");
    return Choice{.name = fmt::format("{}/{}", Spelled(After(line, " Algo ")),
                                      Spelled(After(line, " proto "))),
                  .channels = NumberAfter(range, "..") - NumberAfter(range, "{") + 1};
  }
  if (Contains(line, " [Symmetric]: ")) {
    return Choice{Choice::Engine::kSymmetricKernel,
                  fmt::format("Symmetric/{}", After(line, " Kernel ")),
                  NumberAfter(line, " nchannels ")};
  }
  // NCCL 2.28 logs only the last of these, at a communicator's first call on the copy engines.
  if (Contains(line, " [Copy Engine]: ") || Contains(line, " [Hierarchical CE]: ") ||
      Contains(line, " Init CE, ")) {
    return Choice{Choice::Engine::kCopyEngines, "CopyEngine"};
  }
  return std::nullopt;
}

}  // namespace

NcclLog::NcclLog(void (*reopen)())
    : reopen_(reopen),
      pass_all_(LevelIs("INFO") || LevelIs("ABORT") || LevelIs("TRACE")),
      pass_warnings_(LevelIs("WARN")),
      pass_version_(pass_warnings_ || LevelIs("VERSION")),
      stop_(eventfd(0, EFD_CLOEXEC)) {
  // The pipe is never closed: NCCL may still log as the process exits, which must not end it. A
  // child inherits it, together with the variable that names it.
  std::array<int, 2> ends{};
  if (!stop_ || pipe2(ends.data(), O_NONBLOCK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe for NCCL's log");
  }
  pipe_ = ends[0];

  // As in NCCL, a file that cannot be written leaves the log on the console.
  if (const std::string path = UsersLogPath(); !path.empty() && (pass_all_ || pass_warnings_)) {
    users_file_.reset(OpenToWrite(path, "w"));
  }
  if (pass_all_) {
    AddInitToSubsystems();
  } else {
    setenv("NCCL_DEBUG", "INFO", 1);
    setenv("NCCL_DEBUG_SUBSYS", kQuietSubsystems, 1);
  }
  // NCCL opens the pipe anew, so its writes block and lose nothing.
  setenv("NCCL_DEBUG_FILE", fmt::format("/proc/self/fd/{}", ends[1]).c_str(), 1);
  follower_ = std::thread(&NcclLog::Follow, this);
}

NcclLog::~NcclLog() {
  eventfd_write(stop_.get(), 1);
  follower_.join();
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

void NcclLog::Follow() {
  std::array<pollfd, 2> watched = {{{pipe_, POLLIN}, {stop_.get(), POLLIN}}};
  while (watched[1].revents == 0) {
    poll(watched.data(), watched.size(), -1);
    const std::scoped_lock lock(mutex_);
    ReadLines();
  }
}

void NcclLog::ReadLines() {
  std::FILE* const console = pass_all_ ? stdout : stderr;
  std::FILE* const out = users_file_ ? users_file_.get() : console;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(pipe_, block.data(), block.size())) > 0;) {
    for (const char letter : std::string_view(block.data(), size)) {
      unfinished_line_ += letter;
      if (letter != '\n') continue;
      const std::string line = std::exchange(unfinished_line_, {});
      Note(std::string_view(line).substr(0, line.size() - 1));
      if (pass_all_ || (pass_warnings_ && Contains(line, "NCCL WARN")) ||
          (pass_version_ && Contains(line, "NCCL version "))) {
        std::fputs(line.c_str(), out);
        std::fflush(out);
      }
    }
  }
}

// Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM
// Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/0/GDRDMA
void NcclLog::Note(std::string_view line) {
  const std::vector<std::string_view> route = Split(After(line, "] via ", "\n"), '/');
  if (route.size() > 1) {
    transports_.insert(fmt::format("{}/{}", route[0], route[1]));
    if (route[0].ends_with("NET")) {
      gpudirect_ = gpudirect_.value_or(false) || Contains(line, "/GDRDMA");
    }
  } else if (Contains(line, " NVLS comm ")) {
    transports_.insert("NVLS");
  } else if (Contains(line, " Using network ")) {
    network_ = Trim(After(line, " Using network ", "\n"));
  } else if (std::optional<Choice> choice = ChoiceIn(line)) {
    choice_ = std::move(choice);
  }
}

std::optional<Choice> NcclLog::ListenTo(const char* subsystems) {
  if (reopen_ == nullptr || pass_all_) return std::nullopt;
  setenv("NCCL_DEBUG_SUBSYS", subsystems, 1);
  reopen_();  // Not under the lock: it waits for a thread of NCCL that may wait for the follower.
  const std::scoped_lock lock(mutex_);
  ReadLines();
  return std::exchange(choice_, std::nullopt);
}

}  // namespace rankbench
