// How a communicator is made. A benchmark sets them in its Case:
//
//   suite.Add(registered.With("max_ctas", 8)).settings = {.max_ctas = 8};

#pragma once

#include <compare>
#include <memory>

namespace rankbench {

class Communicator;
class Group;

struct CommunicatorSettings {
  int max_ctas = 0;           // The most thread blocks that a call may use. 0 leaves it to NCCL.
  bool copy_engines = false;  // Collectives on symmetric windows use no thread block at all.

  auto operator<=>(const CommunicatorSettings&) const = default;
};

// An ability of a Backend.
class ConfigurableCommunicators {
 public:
  virtual ~ConfigurableCommunicators() = default;

  // As Backend::Connect. Throws Skip, on all members alike, where the library lacks a setting.
  virtual std::unique_ptr<Communicator> ConnectWith(const Group& group,
                                                    const CommunicatorSettings& settings) = 0;
};

}  // namespace rankbench
