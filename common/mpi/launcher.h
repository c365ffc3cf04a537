#pragma once

#include <optional>

namespace rankbench {

// What the launcher says of this process, whether or not the MPI library understands it.
struct LauncherInfo {
  int rank = 0;
  int size = 1;
  bool on_one_host = false;  // False also where the launcher does not say.
  bool by_open_mpi = false;
};

// Empty where no known launcher started this process.
std::optional<LauncherInfo> ReadLaunch();

// This process's place among several that torchrun started, none of which is an MPI rank.
std::optional<LauncherInfo> ReadTorchrunLaunch();

}  // namespace rankbench
