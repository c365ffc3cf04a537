// The NCCL that was loaded, which may be older or newer than the headers of the build.

#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include <string>
#include <string_view>

#include "rankbench/common/backend/cuda/check.h"

namespace rankbench {

// To compare with NCCL_VERSION(2, 28, 0).
inline int NcclVersion() {
  int version = 0;
  RANKBENCH_CHECK(ncclGetVersion(&version));
  return version;
}

inline std::string FormatNcclVersion(int version) {
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

// Empty if the library is version 2.`minor` or later. Otherwise a sentence that says so of `what`.
inline std::string NcclLacks(std::string_view what, int minor) {
  if (NcclVersion() >= NCCL_VERSION(2, minor, 0)) return "";
  return fmt::format("NCCL {} is too old for {}: use 2.{} or later",
                     FormatNcclVersion(NcclVersion()), what, minor);
}

// A function that NCCL 2.19 lacks, and that the program therefore must not link to. Null if the
// library lacks it too.
template <typename Function>
Function* FindInNccl(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace rankbench
