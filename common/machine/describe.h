#pragma once

#include <filesystem>

#include "rankbench/common/result/row.h"

namespace rankbench {

// In all of these, `root` is where /proc, /sys, /dev and /etc are.

// The CPU, the kernel and the network adapters.
Context DescribeMachine(const std::filesystem::path& root = "/");

// The recorded environment variables, as "env.NAME".
Context DescribeEnvironment();

// The recorded settings in NCCL's configuration files, as "nccl_conf.NAME".
Context DescribeNcclConf(const std::filesystem::path& root = "/");

// What NCCL will take for the variable: the environment's value, or else that of its configuration
// files. Empty if none sets it.
std::string NcclSetting(const std::string& name, const std::filesystem::path& root = "/");

// The libcuda that this process has loaded, which need not belong to the kernel's driver:
// "libcuda_path", and "libcuda_version" where the file is named as usual, like
// libcuda.so.595.45.04.
Context DescribeLibcuda(const std::filesystem::path& root = "/");

// Whether or not a driver for it works.
bool HasNvidiaGpu(const std::filesystem::path& root = "/");

}  // namespace rankbench
