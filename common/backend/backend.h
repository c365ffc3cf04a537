#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rankbench/common/backend/communicator.h"
#include "rankbench/common/backend/cost.h"
#include "rankbench/common/backend/device.h"
#include "rankbench/common/backend/gpu_monitor.h"
#include "rankbench/common/mpi/group.h"
#include "rankbench/common/result/row.h"

namespace rankbench {

struct Gpu {
  int index = 0;  // Among the devices that this process sees.
  std::string uuid;
  std::string pci_address;
  bool exclusive = false;  // Its compute mode lets only one process use it.
};

// This rank's device and its way to other ranks. The defaults are those of a backend with no GPU.
class Backend {
 public:
  virtual ~Backend() = default;

  // Empty on the host backend.
  virtual std::optional<Gpu> gpu() const = 0;

  virtual Device& device() = 0;

  // Every member of `group` must call it.
  virtual std::unique_ptr<Communicator> Connect(const Group& group) = 0;

  // As Connect. Throws Skip, on all members alike, where the library lacks a setting.
  virtual std::unique_ptr<Communicator> ConnectWith(const Group& group,
                                                    const CommunicatorSettings& settings) {
    if (settings != CommunicatorSettings{}) throw Skip("this backend has no communicator settings");
    return Connect(group);
  }

  // For a benchmark that has another library connect the ranks. Every member of `group` must call
  // it. Throws InputError on all of them where NCCL would fail because GPUs are confined to their
  // ranks, or are MIG slices.
  virtual void CheckReach(const Group& /*group*/) {}

  // What it took to start the driver and to create this rank's context.
  virtual Cost context_cost() const { throw Skip("the host backend has no GPU context"); }

  // What explains this rank's speed. Asked before the first benchmark and after the last.
  virtual Context Describe() = 0;

  // Null where there is no GPU, or it cannot be watched.
  virtual GpuMonitor* monitor() { return nullptr; }

  // Notes the hardware's state for Describe and the monitor. It can stall the device, so it is
  // called right after timed work and never during it.
  virtual void SampleHealth() {}

  // Throws if a communicator has failed in the background. Called on the watchdog's thread.
  virtual void Poll() {}
};

}  // namespace rankbench
