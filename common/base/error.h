#pragma once

#include <stdexcept>

namespace rankbench {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitUndecided = 3;

// A flag, file or launch that cannot be used. Ends the program with kExitBadInput.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// This machine or build lacks what a benchmark needs. Its row is skipped and the run goes on.
class Skip : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfMemory : public Skip {
 public:
  using Skip::Skip;
};

// An operation gave the wrong result. Its row fails and the run goes on.
class WrongData : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rankbench
