#include "rankbench/tools/compare/launch/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// All that a signal handler can reach.
std::atomic<int> received_signal = 0;
std::array<std::atomic<pid_t>, 2> running_children;

constexpr int kSignalAsStatus = 128;

void Relay(int number, siginfo_t* info, void* /*context*/) {
  received_signal = number;
  // A terminal sends its Ctrl-C to the children too, and a second one makes mpiexec abort at once.
  if (number == SIGINT && info->si_code == SI_KERNEL) return;
  for (const pid_t child : running_children) {
    if (child > 0) kill(child, number);
  }
}

void ReplaceRunning(pid_t old_id, pid_t new_id) {
  auto* const found =
      std::ranges::find_if(running_children, [&](pid_t id) { return id == old_id; });
  running_children.at(found - running_children.begin()) = new_id;
}

std::string NameOfSignal(int number) {
  static const std::map<int, std::string> names = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"},
      {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};
  const auto found = names.find(number);
  return found == names.end() ? Format("signal {}", number) : found->second;
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentOf(const Invocation& invocation) {
  std::vector<std::string> entries;
  for (char** next = environ; *next != nullptr; ++next) {
    std::string entry = *next;
    if (!invocation.variables.contains(entry.substr(0, entry.find('=')))) {
      entries.push_back(std::move(entry));
    }
  }
  for (const auto& [name, value] : invocation.variables) {
    if (value) entries.push_back(Format("{}={}", name, *value));
  }
  return entries;
}

// From /proc/ID/stat.
struct ProcessState {
  pid_t parent = 0;
  std::string start;  // It tells the process from a later one with the same id.
};

// Empty for a process that has ended.
std::optional<ProcessState> StateOf(pid_t id) {
  constexpr std::size_t kStartField = 19;  // After the name, which may hold blanks.
  std::string line;
  std::getline(std::ifstream(Format("/proc/{}/stat", id)), line);
  const auto fields = Words(std::string_view(line).substr(line.rfind(')') + 1));
  if (fields.size() <= kStartField || fields[0] == "Z") return std::nullopt;
  return ProcessState{ParseNumber<pid_t>(fields[1]).value_or(0), std::string(fields[kStartField])};
}

// `root` and its descendants. A process group would miss ranks, which get groups of their own.
std::vector<std::pair<pid_t, ProcessState>> TreeOf(pid_t root) {
  std::vector<std::pair<pid_t, ProcessState>> all;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto id = ParseNumber<pid_t>(entry.path().filename().native());
    if (const auto state = id ? StateOf(*id) : std::nullopt) all.emplace_back(*id, *state);
  }
  std::vector<std::pair<pid_t, ProcessState>> tree;
  std::ranges::copy_if(all, std::back_inserter(tree),
                       [&](const auto& one) { return one.first == root; });
  for (std::size_t i = 0; i < tree.size(); ++i) {
    std::ranges::copy_if(all, std::back_inserter(tree), [parent = tree[i].first](const auto& one) {
      return one.second.parent == parent;
    });
  }
  return tree;
}

}  // namespace

SignalRelay::SignalRelay() {
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    action.sa_sigaction = Relay;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, &action, nullptr);
    handled_.push_back(number);
  }
}

SignalRelay::~SignalRelay() {
  for (const int number : handled_) std::signal(number, SIG_DFL);
  if (Signalled()) std::raise(received_signal);
}

bool SignalRelay::Signalled() { return received_signal != 0; }

bool Ending::IsViolent() const {
  return kind != Kind::kExit || (number > kSignalAsStatus && number <= kSignalAsStatus + SIGSYS);
}

std::string Ending::Describe() const {
  if (kind == Kind::kStopped) return "a hang";
  if (kind == Kind::kSignal) return NameOfSignal(number);
  const std::string status = Format("exit status {}", number);
  return IsViolent() ? Format("{}, as {}", NameOfSignal(number - kSignalAsStatus), status) : status;
}

Process::Process(Invocation invocation, const std::string& output_path,
                 const std::string& error_path) {
  std::vector<std::string> environment = EnvironmentOf(invocation);
  // A PATH among the variables is to find the program too, and only env looks there.
  if (invocation.variables.contains("PATH")) {
    invocation.words.insert(invocation.words.begin(), "env");
  }
  const std::string& program = invocation.words.front();
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the system throws exit statuses away.
  constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path.c_str(), kFlags, 0666);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_path.c_str(), kFlags, 0666);
  const int error =
      posix_spawnp(&id_, program.c_str(), &actions, nullptr,
                   NullTerminated(invocation.words).data(), NullTerminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    const bool looks_like_shell = program.find_first_of(" =") != std::string::npos;
    throw InputError(
        Format("cannot start '{}': {}{}", program, std::strerror(error),
               looks_like_shell
                   ? ". No shell is involved: give each argument apart, and set variables with env"
                   : ""));
  }
  ReplaceRunning(0, id_);
  if (SignalRelay::Signalled()) kill(id_, received_signal);  // It came as the child was starting.
}

std::optional<Ending> Process::Poll() {
  int status = 0;
  const pid_t ended = ending_ ? 0 : waitpid(id_, &status, WNOHANG);
  if (ended == 0) return ending_;
  ReplaceRunning(id_, 0);
  ending_ = WIFSIGNALED(status) ? Ending{Ending::Kind::kSignal, WTERMSIG(status)}
                                : Ending{Ending::Kind::kExit, WEXITSTATUS(status)};
  return ending_;
}

void Process::Stop() {
  constexpr double kSecondsToEnd = 5;
  if (Poll()) return;
  const auto tree = TreeOf(id_);
  const auto send = [&](int number) {
    bool any_alive = false;
    for (const auto& [id, state] : tree) {
      const auto now = StateOf(id);
      if (now && now->start == state.start) any_alive |= kill(id, number) == 0;
    }
    return any_alive;
  };
  const auto end_by = [&](int number) {
    send(number);
    const Stopwatch waited;
    WaitUntil([&] { return (Poll() && !send(0)) || waited.Seconds() > kSecondsToEnd; });
  };
  end_by(SIGTERM);
  end_by(SIGKILL);
  // A process that is stuck in a driver outlives even that.
  if (!Poll()) ReplaceRunning(id_, 0);
  ending_ = Ending{Ending::Kind::kStopped};
}

void WaitUntil(const std::function<bool()>& done) {
  while (!done()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

}  // namespace rankbench::compare
