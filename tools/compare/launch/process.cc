#include "rankbench/tools/compare/launch/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// All that a signal handler can reach.
std::atomic<int> received_signal = 0;
std::atomic<pid_t> running_child = 0;

void Relay(int number, siginfo_t* info, void* /*context*/) {
  received_signal = number;
  // A terminal sends its Ctrl-C to the child as well, and a second one makes mpiexec abort at once.
  const bool has_it = number == SIGINT && info->si_code == SI_KERNEL;
  if (const pid_t child = running_child; child > 0 && !has_it) kill(child, number);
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

std::optional<std::string> RunProcess(std::vector<std::string> arguments,
                                      const std::string& output_path,
                                      const std::string& error_path) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path.c_str(), kFlags, 0666);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_path.c_str(), kFlags, 0666);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    const bool looks_like_shell = arguments.front().find_first_of(" =") != std::string::npos;
    throw InputError(
        Format("cannot start '{}': {}{}", arguments.front(), std::strerror(error),
               looks_like_shell
                   ? ". No shell is involved: give each argument apart, and set variables with env"
                   : ""));
  }
  running_child = child;
  if (SignalRelay::Signalled()) kill(child, received_signal);  // It came as the child was starting.
  int status = 0;
  const pid_t ended = waitpid(child, &status, 0);
  running_child = 0;
  if (ended < 0) {
    throw InputError(Format("cannot wait for '{}': {}", arguments.front(), std::strerror(errno)));
  }
  if (WIFSIGNALED(status)) return Format("signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return Format("exit status {}", WEXITSTATUS(status));
  return std::nullopt;
}

}  // namespace rankbench::compare
