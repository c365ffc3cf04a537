// What a host has, as a context records it: the keys by which hosts are held against each other and
// against what is expected of them.

#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "rankbench/common/result/row.h"

namespace rankbench {

inline constexpr const char* kGpuCountKey = "gpu_count";          // Of the host's GPUs that answer.
inline constexpr const char* kNvLinksKey = "gpu_active_nvlinks";  // Absent under MIG.
inline constexpr const char* kPcieWidthKey = "pcie_width";
inline constexpr const char* kRdmaPortsKey = "rdma_active_ports";

// A host that has fewer of one of these than its peers has lost something.
inline constexpr auto kCountKeys =
    std::to_array<std::string_view>({kGpuCountKey, kNvLinksKey, kPcieWidthKey, kRdmaPortsKey});

inline constexpr const char* kVbiosKey = "gpu_vbios";
inline constexpr const char* kFirmwareKey = "rdma_firmware";

// "true" where a GPU shares a PCIe switch with an active RDMA port.
inline constexpr const char* kAdapterNearGpuKey = "rdma_near_gpu";

// Why the host backend ran, and its value where that was not asked for.
inline constexpr const char* kBackendReasonKey = "backend_reason";
inline constexpr const char* kNoGpuFound = "none was found";

// Each of these lists a value for every rank, with commas between. The index is nvidia-smi's.
inline constexpr const char* kGpuIndicesKey = "gpu_indices";
inline constexpr const char* kGpuAddressesKey = "gpu_pci_addresses";
inline constexpr const char* kGpuUuidsKey = "gpu_uuids";

// The least that any rank has: 8 of "16 (ranks 0-6); 8 (rank 7)". Empty if no rank has a number.
std::optional<int> LeastCount(const Context& context, std::string_view key);

// "GPU 3 (0000:53:00.0, GPU-5269b708-...)", or as much of it as the context has, which may be none.
std::string NameGpu(const Context& context, int rank);

}  // namespace rankbench
