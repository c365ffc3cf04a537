#pragma once

#include <memory>

#include "rankbench/common/backend/backend.h"
#include "rankbench/common/backend/host/host_device.h"

namespace rankbench {

// Host memory and MPI. `reason` says why no GPU is used.
std::unique_ptr<Backend> OpenHostBackend(std::unique_ptr<HostDevice> device, std::string reason);

// It takes only HostStreams.
std::unique_ptr<Communicator> NewMpiCommunicator(Group group);

}  // namespace rankbench
