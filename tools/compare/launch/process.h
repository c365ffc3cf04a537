#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rankbench::compare {

// While one exists, SIGTERM, SIGINT and SIGHUP do not end this program. They are passed on to the
// process that RunProcess is waiting for, so that it can end its own job first.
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

// Starts `arguments` as they are, without a shell, and waits. Its standard output and error go to
// the two files, which may be one. Returns how it ended, such as "exit status 1", or nothing if it
// succeeded. Throws InputError if it cannot be started.
std::optional<std::string> RunProcess(std::vector<std::string> arguments,
                                      const std::string& output_path,
                                      const std::string& error_path);

}  // namespace rankbench::compare
