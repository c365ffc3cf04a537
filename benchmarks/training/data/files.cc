#include "rankbench/benchmarks/training/data/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <limits>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

namespace fs = std::filesystem;

// All that torchvision's ImageFolder takes, so that a format we lack is named, not overlooked.
constexpr auto kImageExtensions = std::to_array<std::string_view>(
    {"jpeg", "jpg", "png", "bmp", "pgm", "ppm", "tif", "tiff", "webp"});
constexpr auto kArchiveExtensions =
    std::to_array<std::string_view>({"tar", "gz", "tgz", "bz2", "xz", "zst", "zip", "7z", "rar"});

std::string LastError() { return std::generic_category().message(errno); }

bool HasExtension(std::string_view name, std::span<const std::string_view> extensions) {
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos &&
         std::ranges::count(extensions, InLowerCase(name.substr(dot + 1))) > 0;
}

std::vector<std::string>& KindOf(const fs::directory_entry& entry, std::string_view name,
                                 Listing& listing) {
  std::error_code broken_link;
  if (entry.is_directory(broken_link)) return listing.folders;
  if (HasExtension(name, kImageExtensions)) return listing.images;
  return HasExtension(name, kArchiveExtensions) ? listing.archives : listing.others;
}

}  // namespace

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
InputFile::InputFile(const fs::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw InputError("cannot be opened: " + LastError());
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
    close(descriptor_);
    throw InputError(S_ISREG(status.st_mode) ? "the file is empty" : "not a regular file");
  }
  size_ = static_cast<std::size_t>(status.st_size);
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::Read(std::span<char> to) const {
  for (std::size_t done = 0; done < to.size();) {
    const ssize_t got = pread(descriptor_, &to[done], to.size() - done, static_cast<off_t>(done));
    if (got == 0) throw InputError("cut short while it was read");
    if (got < 0 && errno != EINTR) throw InputError("cannot be read: " + LastError());
    if (got > 0) done += static_cast<std::size_t>(got);
  }
}

std::shared_ptr<const char> InputFile::Map() const {
  void* const address = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor_, 0);
  if (address == MAP_FAILED) throw InputError("cannot be read: " + LastError());
  return {static_cast<char*>(address), [size = size_](char* start) { munmap(start, size); }};
}

void CacheFile(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  std::ifstream(path, std::ios::binary).ignore(std::numeric_limits<std::streamsize>::max());
}

Listing List(const fs::path& folder) {
  Listing listing;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with('.') && name != "__MACOSX") KindOf(*entry, name, listing).push_back(name);
  }
  if (error == std::errc::not_a_directory && HasExtension(folder.native(), kArchiveExtensions)) {
    RefuseArchive(folder);
  }
  if (error) throw InputError(folder.string() + ": cannot read the folder: " + error.message());
  for (auto* names : {&listing.folders, &listing.images, &listing.archives, &listing.others}) {
    std::ranges::sort(*names);
  }
  return listing;
}

void RefuseArchive(const fs::path& archive) {
  throw InputError(archive.string() +
                   ": this archive was never unpacked; unpack it and name the folder");
}

void WriteFile(const fs::path& path, std::string_view contents) {
  std::error_code shows_when_writing;
  fs::create_directories(path.parent_path(), shows_when_writing);
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  if (!file) throw InputError(path.string() + ": cannot be written: " + LastError());
}

}  // namespace rankbench
