#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

// A regular file, open for reading. Throws InputError with the cause alone: callers add the path.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::size_t size() const { return size_; }

  // Fills `to` from the start of the file.
  void Read(std::span<char> to) const;

  // The size() bytes of the file, which stay in the page cache. They may outlive this object.
  std::shared_ptr<const char> Map() const;

 private:
  int descriptor_;
  std::size_t size_ = 0;
};

// Reads a file into the page cache. One that cannot be read is left for its reader to report.
void CacheFile(const std::filesystem::path& path);

// The names in a folder, sorted. Hidden entries and what macOS adds to archives are left out.
struct Listing {
  std::vector<std::string> folders;
  std::vector<std::string> images;  // By their extension, in either case.
  std::vector<std::string> archives;
  std::vector<std::string> others;
};

// Throws InputError if `folder` is missing, unreadable or a file.
Listing List(const std::filesystem::path& folder);

// Throws the InputError for an archive that stands where its contents should.
[[noreturn]] void RefuseArchive(const std::filesystem::path& archive);

// Makes the folders above it too. Throws InputError.
void WriteFile(const std::filesystem::path& path, std::string_view contents);

}  // namespace rankbench
