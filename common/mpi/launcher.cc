#include "rankbench/common/mpi/launcher.h"

#include <array>
#include <cstdlib>

#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

struct Variables {
  const char* rank;
  const char* size;
  const char* size_on_host;
};

// Slurm comes last: inside an allocation, mpiexec's processes inherit its variables.
constexpr auto kLaunchers = std::to_array<Variables>({
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE"},
});

std::optional<int> ReadNumber(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? std::nullopt : ParseNumber<int>(value);
}

}  // namespace

std::optional<LauncherInfo> ReadLaunch() {
  for (const Variables& variables : kLaunchers) {
    const auto rank = ReadNumber(variables.rank);
    const auto size = ReadNumber(variables.size);
    if (!rank || !size) continue;
    return LauncherInfo{.rank = *rank,
                        .size = *size,
                        .on_one_host = ReadNumber(variables.size_on_host) == size,
                        .by_open_mpi = std::string_view(variables.rank).starts_with("OMPI")};
  }
  return std::nullopt;
}

// Jobs export RANK and WORLD_SIZE for any launcher, so only torchrun's own variable tells. An srun
// that starts a torchrun on each node has another size than its processes.
std::optional<LauncherInfo> ReadTorchrunLaunch() {
  const int size = ReadNumber("WORLD_SIZE").value_or(1);
  if (std::getenv("TORCHELASTIC_RUN_ID") == nullptr || size == 1 ||
      ReadLaunch().value_or(LauncherInfo{}).size == size) {
    return std::nullopt;
  }
  return LauncherInfo{.rank = ReadNumber("RANK").value_or(0), .size = size};
}

}  // namespace rankbench
