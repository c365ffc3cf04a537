#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rankbench::compare {

// While one exists, SIGTERM, SIGINT and SIGHUP do not end this program. They are passed on to the
// running Processes, so that each can end its own job first.
class SignalRelay {
 public:
  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  // Ends the program by the signal that came, if one did.
  ~SignalRelay();

  static bool Signalled();

 private:
  std::vector<int> handled_;
};

// How a process ended.
struct Ending {
  enum class Kind { kExit, kSignal, kStopped };  // The last is by Process::Stop.

  Kind kind = Kind::kExit;
  int number = 0;  // The exit status or the signal.

  bool Succeeded() const { return kind == Kind::kExit && number == 0; }

  // Whether it did not choose to end. Shells and launchers report a signal as 128 + its number.
  bool IsViolent() const;

  // "exit status 1", "SIGSEGV", or "SIGSEGV, as exit status 139".
  std::string Describe() const;
};

// A command with its arguments as they are, for no shell is involved.
struct Invocation {
  std::vector<std::string> words;
  // What differs from this program's environment. A variable without a value is unset.
  std::map<std::string, std::optional<std::string>> variables;
};

// At most two run at a time.
class Process {
 public:
  // Its standard output and error go to the two files, which may be one. Throws InputError if it
  // cannot be started.
  Process(Invocation invocation, const std::string& output_path, const std::string& error_path);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Stop(); }

  // Empty while it runs.
  std::optional<Ending> Poll();

  // Ends it and all its descendants, by SIGTERM and after some seconds by SIGKILL.
  void Stop();

 private:
  pid_t id_ = 0;
  std::optional<Ending> ending_;
};

// Returns once `done` is true. It is asked about 50 times a second.
void WaitUntil(const std::function<bool()>& done);

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace rankbench::compare
