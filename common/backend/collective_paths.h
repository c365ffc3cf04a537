// Abilities of a Communicator that concern the path which its collectives take.

#pragma once

#include <functional>
#include <optional>

#include "rankbench/common/backend/device.h"
#include "rankbench/common/result/choice.h"

namespace rankbench {

class SymmetricWindows {
 public:
  virtual ~SymmetricWindows() = default;

  // Every rank must call it, with the same amount of Memory::kRegistrable, and later use the same
  // offsets in it. Throws Skip where the library is too old. A library that cannot use the window
  // takes its regular path in silence, so ask ChoiceReports what ran.
  virtual Lease RegisterWindow(Bytes memory) = 0;
};

class ChoiceReports {
 public:
  virtual ~ChoiceReports() = default;

  // Runs `calls`, which are slower than usual, and tells how the last collective among them is
  // carried out. Empty on all ranks but 0, for sends and receives, and where the library is silent.
  virtual std::optional<Choice> ChoiceFor(const std::function<void()>& calls) = 0;
};

}  // namespace rankbench
