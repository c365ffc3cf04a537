#include "rankbench/common/backend/cuda/nccl_connections.h"

#include <filesystem>

#include "rankbench/common/backend/cuda/nccl_library.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/machine/describe.h"

namespace rankbench {
namespace {

ncclConfig_t ConfigFor(const CommunicatorSettings& settings) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  if (settings.max_ctas > 0) config.maxCTAs = settings.max_ctas;
  if (!settings.copy_engines) return config;
  if (const std::string lack = NcclLacks("copy engines", 28); !lack.empty()) throw Skip(lack);
#ifdef NCCL_CTA_POLICY_ZERO
  config.CTAPolicy = NCCL_CTA_POLICY_ZERO;
  return config;
#else
  throw Skip("copy engines need a build against the headers of NCCL 2.28 or later");
#endif
}

}  // namespace

NcclConnections::NcclConnections(int least_compute_major)
    : log_(FindInNccl<void()>("ncclResetDebugInit")),
      why_no_float8_(least_compute_major < 9
                         ? "NCCL reduces fp8 only on GPUs of compute capability 9.0 or later"
                         : NcclLacks("fp8", 24)) {}

std::unique_ptr<Communicator> NcclConnections::Connect(const Group& group,
                                                       const CommunicatorSettings& settings) {
  ncclConfig_t config = ConfigFor(settings);
  ncclUniqueId id{};
  if (group.rank() == 0) RANKBENCH_CHECK(ncclGetUniqueId(&id));
  id = group.Broadcast(id);

  const Pulse::Waiting waiting(group.pulse());
  ncclComm_t comm = nullptr;
  RANKBENCH_CHECK(ncclCommInitRankConfig(&comm, group.size(), id, group.rank(), &config));
  const std::scoped_lock lock(mutex_);
  open_.insert(comm);
  return NewNcclCommunicator(
      Lease(comm, [this](void* handle) { Close(static_cast<ncclComm_t>(handle)); }), group,
      {log_, settings.copy_engines, why_no_float8_});
}

Context NcclConnections::Describe() {
  Context context = log_.Describe();
  context["nccl_version"] = FormatNcclVersion(NcclVersion());
  Dl_info library{};
  if (dladdr(FindInNccl<void>("ncclGetVersion"), &library) != 0) {
    context["nccl_path"] = std::filesystem::path(library.dli_fname).lexically_normal();
  }
  context.merge(DescribeNcclConf());
  return context;
}

void NcclConnections::Poll() {
  const std::scoped_lock lock(mutex_);
  for (ncclComm_t comm : open_) {
    ncclResult_t state = ncclSuccess;
    RANKBENCH_CHECK(ncclCommGetAsyncError(comm, &state));
    if (state != ncclInProgress) CheckCall(state, "NCCL");
  }
}

void NcclConnections::Close(ncclComm_t comm) {
  {
    const std::scoped_lock lock(mutex_);
    open_.erase(comm);
  }
  ncclCommDestroy(comm);
}

}  // namespace rankbench
