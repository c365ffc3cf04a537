#pragma once

#include <nccl.h>

#include <memory>
#include <mutex>
#include <set>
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

// Makes NCCL communicators and keeps an eye on them. It must outlive them.
class NcclConnections {
 public:
  // `least_compute_major` is the major compute capability of the job's oldest GPU.
  explicit NcclConnections(int least_compute_major);

  // Every member of `group` must call it. The result takes only CUDA streams. Throws Skip.
  std::unique_ptr<Communicator> Connect(const Group& group, const CommunicatorSettings& settings);

  // The library, and what it has chosen so far.
  Context Describe();

  // Throws if one has failed in the background. Any thread may call it.
  void Poll();

 private:
  void Close(ncclComm_t comm);

  NcclLog log_;
  std::string why_no_float8_;
  std::mutex mutex_;
  std::set<ncclComm_t> open_;
};

}  // namespace rankbench
