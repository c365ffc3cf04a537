#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rankbench/common/backend/communicator.h"
#include "rankbench/common/backend/device.h"
#include "rankbench/common/mpi/group.h"
#include "rankbench/common/result/row.h"

namespace rankbench {

struct Gpu {
  int index = 0;  // Among the devices that this process sees.
  std::string uuid;
  std::string pci_address;
};

// This rank's device and its way to other ranks.
class Backend {
 public:
  virtual ~Backend() = default;

  // Empty on the host backend.
  virtual std::optional<Gpu> gpu() const = 0;

  virtual Device& device() = 0;

  // Every member of `group` must call it.
  virtual std::unique_ptr<Communicator> Connect(const Group& group) = 0;

  // What explains this rank's speed. Asked before the first benchmark and after the last.
  virtual Context Describe() = 0;

  // What is wrong with this rank's hardware, as phrases such as "its GPU was throttled".
  virtual std::vector<std::string> Ailments() = 0;

  // Notes the hardware's state for Describe and Ailments. It can stall the device, so it is called
  // right after timed work and never during it.
  virtual void SampleHealth() = 0;

  // Throws if a communicator has failed in the background. Called on the watchdog's thread.
  virtual void Poll() = 0;
};

}  // namespace rankbench
