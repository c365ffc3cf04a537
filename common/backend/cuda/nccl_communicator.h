#pragma once

#include <memory>
#include <string>

#include "rankbench/common/backend/communicator.h"
#include "rankbench/common/backend/cuda/nccl_log.h"
#include "rankbench/common/mpi/group.h"

namespace rankbench {

struct NcclSetUp {
  NcclLog& log;
  bool copy_engines = false;
  std::string why_no_float8;  // Empty where NCCL can reduce it.
};

// Takes over `comm`, an ncclComm_t of the members of `group`.
std::unique_ptr<Communicator> NewNcclCommunicator(Lease comm, const Group& group, NcclSetUp set_up);

}  // namespace rankbench
