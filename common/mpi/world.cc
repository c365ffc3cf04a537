#include "rankbench/common/mpi/world.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <array>
#include <chrono>
#include <stdexcept>
#include <thread>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/mpi/launcher.h"

namespace rankbench {
namespace {

// Open MPI locks at every level above the lowest, which adds up to 200 ns to a small all-reduce.
// Those locks are all that it changes for MPI_THREAD_FUNNELED, and one calling thread needs none.
int LevelForOneCallingThread() {
  return MpiVersion().starts_with("Open MPI") ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED;
}

std::string DescribeLibrary() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  RANKBENCH_CHECK_MPI(MPI_Get_library_version(text.data(), &length));
  return text.data();
}

MPI_Comm DuplicateWorld() {
  MPI_Comm copy = MPI_COMM_NULL;
  RANKBENCH_CHECK_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &copy));
  return copy;
}

}  // namespace

// The watchdog reaches other hosts through MPI, from its own thread. On one host it has no need to.
World::Library::Library() : concurrent(!ReadLaunch().value_or(LauncherInfo{}).on_one_host) {
  const int needed = concurrent ? MPI_THREAD_MULTIPLE : LevelForOneCallingThread();
  int provided = 0;
  RANKBENCH_CHECK_MPI(MPI_Init_thread(nullptr, nullptr, needed, &provided));
  if (provided < needed) {
    throw std::runtime_error(MpiVersion() + " was built without the thread support that is needed");
  }
}

// MPICH 4.0 over UCX's TCP transport hangs in MPI_Finalize if one rank enters it while another is
// still in an earlier call. The pause lets all of them leave the barrier first.
World::Library::~Library() {
  MPI_Barrier(MPI_COMM_WORLD);
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  MPI_Finalize();
}

World::World(Pulse& pulse)
    : group_(DuplicateWorld(), pulse), layout_(group_.AllGather(HostName())) {}

void World::Together(const std::function<void()>& step) const {
  std::optional<std::string> problem;
  try {
    step();
  } catch (const InputError& error) {
    problem = error.what();
  }
  group_.SleepingBarrier();
  const int failures = static_cast<int>(group_.Sum(problem ? 1 : 0));
  if (failures == 0) return;
  const int first = static_cast<int>(group_.Min(problem ? rank() : size()));
  const std::string message = group_.Broadcast(problem.value_or(""), first);
  if (failures == size()) throw InputError(message);
  throw InputError(fmt::format("{} ({})", message, layout_.Identify(first)));
}

std::string HostName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string MpiVersion() {
  // "MPICH Version:\t4.0.2\n..." or "Open MPI v4.1.6, package: ...".
  const std::string all = DescribeLibrary();
  const std::string_view line = std::string_view(all).substr(0, all.find_first_of(",\n"));
  constexpr std::string_view kLabel = "Version:";
  const std::size_t label = line.find(kLabel);
  if (label == std::string_view::npos) return std::string(Trim(line));
  return fmt::format("{} {}", Trim(line.substr(0, label)),
                     Trim(line.substr(label + kLabel.size())));
}

// Open MPI's launcher speaks only PMIx, and MPICH 5 aborts on that unless it was configured for it.
bool MpiRejectsLauncher() {
  const std::string library = DescribeLibrary();
  return ReadLaunch().value_or(LauncherInfo{}).by_open_mpi && library.starts_with("MPICH") &&
         library.find("pmix") == std::string::npos;
}

}  // namespace rankbench
