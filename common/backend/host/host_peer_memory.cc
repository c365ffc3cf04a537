// A shared buffer is a file in memory that has no name, so nothing is left behind after a crash.
// Other processes open it through /proc.

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "rankbench/common/backend/host/host_device.h"

namespace rankbench {
namespace {

void RequireSharing(bool succeeded, std::string_view call) {
  if (!succeeded) {
    throw Skip(fmt::format("cannot share memory: {}: {}", call, std::strerror(errno)));
  }
}

std::shared_ptr<std::FILE> OwnFile(std::FILE* file, std::string_view call) {
  RequireSharing(file != nullptr, call);
  return {file, [](std::FILE* open) { std::fclose(open); }};
}

// The file stays open while it is mapped.
Lease MapShared(const std::shared_ptr<std::FILE>& file, std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file.get()), 0);
  RequireSharing(pages != MAP_FAILED, "mmap");
  return {pages, [file, bytes](void* address) { munmap(address, bytes); }};
}

}  // namespace

SharedBuffer HostDevice::AllocateShared(std::size_t bytes) {
  const int descriptor = memfd_create("rankbench", MFD_CLOEXEC);
  RequireSharing(descriptor >= 0, "memfd_create");
  const auto file = OwnFile(fdopen(descriptor, "r+"), "fdopen");
  RequireSharing(ftruncate(descriptor, static_cast<off_t>(bytes)) == 0, "ftruncate");
  return {memory_.Charge(bytes, [&] { return MapShared(file, bytes); }),
          fmt::format("/proc/{}/fd/{}", getpid(), descriptor)};
}

Buffer HostDevice::OpenShared(const std::string& handle) {
  const auto file = OwnFile(std::fopen(handle.c_str(), "r+e"), handle);
  const std::size_t bytes = std::filesystem::file_size(handle);
  return {MapShared(file, bytes), bytes};
}

}  // namespace rankbench
