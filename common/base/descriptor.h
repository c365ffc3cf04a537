#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <utility>

namespace rankbench {

// Owns what `open` returned, which is negative where it failed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// The open descriptor of this process that `path` stands for, as /dev/stdout and /dev/fd/3 do.
std::optional<int> DescriptorAt(std::filesystem::path path);

// Whether `path` is a plain file or nothing yet, so that a new file can be renamed to it.
bool IsReplaceable(const std::filesystem::path& path);

// Where links lead, also if the last of them leads to a file that does not exist yet.
std::filesystem::path FollowLinks(std::filesystem::path path);

// Like fopen, but such a path goes on where its descriptor stands. Opening it anew would empty the
// log in `program --out=/dev/stdout >> log`.
std::FILE* OpenToWrite(const std::filesystem::path& path, const char* mode);

}  // namespace rankbench
