#include "rankbench/common/base/variables.h"

#include <algorithm>
#include <cctype>

#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

// A name that ends in '*' stands for all that begin so. Of the variables in NCCL 2.30's manual, it
// leaves out addresses, identities, and what concerns only start-up, logs or error reports.
constexpr std::string_view kRecorded =
    "CUBLASLT_WORKSPACE_SIZE CUBLAS_WORKSPACE_CONFIG CUDA_DEVICE_MAX_CONNECTIONS CUDA_DEVICE_ORDER "
    "CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING CUDA_MPS_ACTIVE_THREAD_PERCENTAGE "
    "CUDA_VISIBLE_DEVICES FI_EFA_* FI_MR_CACHE_* FI_PROVIDER MKL_NUM_THREADS NCCL_ALGO "
    "NCCL_ALLOC_P2P_NET_LL_BUFFERS NCCL_BUFFSIZE NCCL_CGA_CLUSTER_SIZE NCCL_CHECKS_DISABLE "
    "NCCL_CHECK_* NCCL_CHUNK_SIZE NCCL_COLLNET_* NCCL_COMM_BLOCKING NCCL_CROSS_NIC NCCL_CTA_POLICY "
    "NCCL_CUMEM_* NCCL_DEBUG NCCL_DEBUG_SUBSYS NCCL_DMABUF_ENABLE NCCL_ENV_PLUGIN NCCL_GDR* "
    "NCCL_GRAPH_FILE NCCL_GRAPH_MIXING_SUPPORT NCCL_GRAPH_REGISTER NCCL_GRAPH_STREAM_ORDERING "
    "NCCL_IB_* NCCL_IGNORE_* NCCL_LAUNCH_MODE NCCL_LAUNCH_ORDER_IMPLICIT NCCL_LEGACY_CUDA_REGISTER "
    "NCCL_LL* NCCL_LOCAL_REGISTER NCCL_MAX_* NCCL_MEM_SYNC_DOMAIN NCCL_MIN_* NCCL_MNNVL_ENABLE "
    "NCCL_MULTI_RANK_GPU_ENABLE NCCL_NCHANNELS_* NCCL_NET NCCL_NETDEVS_POLICY "
    "NCCL_NET_DISABLE_INTRA NCCL_NET_FORCE_FLUSH NCCL_NET_FORCE_MERGE NCCL_NET_GDR_* "
    "NCCL_NET_MERGE_* NCCL_NET_OPTIONAL_RECV_COMPLETION NCCL_NET_OVERHEAD NCCL_NET_PLUGIN "
    "NCCL_NET_SHARED_BUFFERS NCCL_NET_SHARED_COMMS "
    "NCCL_NSOCKS_PERTHREAD NCCL_NTHREADS NCCL_NVB_DISABLE NCCL_NVLINK_UTIL_CENTRIC_SCHED_ENABLE "
    "NCCL_NVLS* NCCL_OOB_NET_ENABLE NCCL_P2P_* NCCL_PAT_ENABLE NCCL_PROFILER_PLUGIN NCCL_PROTO "
    "NCCL_PROXY_CPUSET NCCL_PXN_* NCCL_RAS_ENABLE NCCL_RUNTIME_CONNECT NCCL_SET_STACK_SIZE "
    "NCCL_SHM_* NCCL_SINGLE_RING_THRESHOLD NCCL_SOCKET_* NCCL_SYM_* NCCL_THREAD_THRESHOLDS "
    "NCCL_TOPO_FILE NCCL_TREE_THRESHOLD NCCL_TUNER_CONFIG_FILE NCCL_TUNER_PLUGIN NCCL_WIN_ENABLE "
    "NCCL_WORK_FIFO_* NVIDIA_TF32_OVERRIDE OFI_NCCL_* OMPI_MCA_btl OMPI_MCA_pml OMP_NUM_THREADS "
    "PYTORCH_ALLOC_CONF PYTORCH_CUDA_ALLOC_CONF PYTORCH_NO_CUDA_MEMORY_CACHING "
    "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE TORCH_NCCL_BLOCKING_WAIT TORCH_NCCL_HIGH_PRIORITY "
    "UCX_MAX_RNDV_RAILS UCX_NET_DEVICES UCX_RNDV_* UCX_TLS UCX_ZCOPY_THRESH";

// Plugins add names of their own under the prefixes above, so these words keep a name out in any
// case. NCCL_SOCKET_MAGIC is what NCCL's ranks know each other by.
constexpr std::string_view kNeverRecorded =
    "ADDR_RANGE AUTH BEARER CERT COOKIE CRED KEY LOGIN MAGIC PASS PRIVATE PSK PW SECRET SESSION "
    "SIGNATURE TOKEN URL";

}  // namespace

bool IsRecordedVariable(std::string_view name) {
  const auto allows = [&](std::string_view entry) {
    return entry.ends_with('*') ? name.starts_with(entry.substr(0, entry.size() - 1))
                                : name == entry;
  };
  const auto forbids = [&](std::string_view word) {
    const auto upper = [](unsigned char letter) { return std::toupper(letter); };
    return !std::ranges::search(name, word, {}, upper).empty();
  };
  return std::ranges::any_of(Split(kRecorded, ' '), allows) &&
         std::ranges::none_of(Split(kNeverRecorded, ' '), forbids);
}

}  // namespace rankbench
