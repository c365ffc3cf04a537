// Plain loops on one thread, for a HostStream.

#include <algorithm>

#include "rankbench/common/backend/host/host_device.h"
#include "rankbench/common/backend/host/host_stream.h"
#include "rankbench/common/backend/pattern.h"

namespace rankbench {
namespace {

std::span<std::uint64_t> WordsOf(Bytes memory) {
  return {reinterpret_cast<std::uint64_t*>(memory.data()), memory.size() / sizeof(std::uint64_t)};
}

std::span<const std::uint64_t> WordsOf(ConstBytes memory) {
  return {reinterpret_cast<const std::uint64_t*>(memory.data()),
          memory.size() / sizeof(std::uint64_t)};
}

std::uint64_t& WordOf(const DeviceWord& word) { return WordsOf(word.bytes()).front(); }

class Loops final : public Kernels {
 public:
  void Write(Bytes to, Sequence words, Stream& stream) override {
    Run(stream, [to = WordsOf(to), words] {
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = words[i];
    });
  }

  void Read(ConstBytes from, Sequence expected, DeviceWord& matching, Stream& stream) override {
    Run(stream, [from = WordsOf(from), expected, &matching = WordOf(matching)] {
      std::uint64_t i = 0;
      while (i < from.size() && from[i] == expected[i]) ++i;
      matching = std::min(matching, i);
    });
  }

  void Copy(Bytes to, ConstBytes from, Stream& stream) override { stream.Copy(to, from); }

  void Triad(Bytes a, ConstBytes b, ConstBytes c, std::uint64_t scale, Stream& stream) override {
    Run(stream, [a = WordsOf(a), b = WordsOf(b), c = WordsOf(c), scale] {
      for (std::size_t i = 0; i < a.size(); ++i) a[i] = b[i] + scale * c[i];
    });
  }

  void Digest(ConstBytes from, DeviceWord& sum, Stream& stream) override {
    Run(stream, [from = WordsOf(from), &sum = WordOf(sum)] {
      for (std::size_t i = 0; i < from.size(); ++i) {
        sum += Scramble(0, static_cast<int>(i), from[i]);
      }
    });
  }

  void Chase(ConstBytes chain, std::uint64_t hops, DeviceWord& offset, Stream& stream) override {
    Run(stream, [words = WordsOf(chain), mask = chain.size() - 1, hops, &offset = WordOf(offset)] {
      std::uint64_t at = offset;
      for (std::uint64_t hop = 0; hop < hops; ++hop) at = words[at / sizeof at] & mask;
      offset = at;
    });
  }

  void Increment(Bytes count, Stream& stream) override {
    Run(stream, [&count = WordsOf(count).front()] { ++count; });
  }

 private:
  static void Run(Stream& stream, const auto& work) { dynamic_cast<HostStream&>(stream).Run(work); }
};

}  // namespace

// They keep no state, so all devices share them.
Kernels& HostDevice::kernels() {
  static Loops loops;
  return loops;
}

}  // namespace rankbench
