// pickle_fuzzer FILE SEED COUNT: reads COUNT damaged copies of a pickled CIFAR batch, and prints
// how many were read and how many refused. It fails if one is read that is not sound, or if the
// reader throws anything but InputError.

#include <algorithm>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "rankbench/benchmarks/training/data/cifar_batch.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// The instructions are within so many bytes of the file's ends, and the pixels lie between.
constexpr std::size_t kInstructionBytes = 300;

void Damage(std::string& file, std::mt19937& random) {
  const auto place = [&] {
    const std::size_t offset = random() % kInstructionBytes;
    return random() % 2 == 0 ? offset : file.size() - 1 - offset;
  };
  const std::size_t at = place();
  const std::size_t length = 1 + random() % 8;
  switch (random() % 6) {
    case 0:
      file[at] = static_cast<char>(random());
      break;
    case 1:
      file[at] = static_cast<char>(file[at] ^ (1 << (random() % 8)));
      break;
    case 2:
      file[at] = file[place()];
      break;
    case 3:
      file.erase(at, length);
      break;
    case 4:
      file.insert(at, file.substr(place(), length));
      break;
    default:
      file[at] = static_cast<char>(file[at] + 1);
  }
}

bool Holds(std::string_view outer, std::string_view inner) {
  return std::less_equal()(outer.data(), inner.data()) &&
         std::less_equal()(inner.data() + inner.size(), outer.data() + outer.size());
}

void RequireSound(const CifarBatch& batch, std::string_view file) {
  const auto require = [](bool holds, const char* fault) {
    if (!holds) throw std::logic_error(fault);
  };
  require(!batch.labels.empty(), "it has no images");
  require(std::ranges::max(batch.labels) < kCifarClasses, "a label is out of range");
  require(Holds(batch.storage ? std::string_view(*batch.storage) : file, batch.pixels),
          "the pixels are not the file's");
  const std::size_t last =
      (batch.labels.size() - 1) * batch.image_stride + (kCifarImageBytes - 1) * batch.value_stride;
  require(last + 1 == batch.pixels.size(), "the images do not match the pixels");
  Image image;
  batch.Load(batch.labels.size() - 1, image);
}

bool IsRead(const std::string& mutant) try {
  // Without room to spare, so that AddressSanitizer sees a read past the end.
  const std::vector<char> exact(mutant.begin(), mutant.end());
  const std::string_view file(exact.data(), exact.size());
  RequireSound(ParseCifarBatch(file), file);
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace
}  // namespace rankbench

int main(int argc, char** argv) {
  int read = 0;
  int tried = 0;
  try {
    if (argc != 4) throw std::invalid_argument("give a file, a seed and a count");
    std::ifstream stream(argv[1], std::ios::binary);
    const std::string file(std::istreambuf_iterator<char>(stream), {});
    if (!rankbench::IsRead(file)) throw std::invalid_argument("the file itself is refused");
    std::mt19937 random(std::stoul(argv[2]));
    for (const int count = std::stoi(argv[3]); tried < count; ++tried) {
      std::string mutant = file;
      for (auto times = 1 + random() % 3; times > 0; --times) rankbench::Damage(mutant, random);
      read += rankbench::IsRead(mutant) ? 1 : 0;
    }
  } catch (const std::exception& error) {
    std::cerr << "after " << tried << " mutants: " << error.what() << '\n';
    return rankbench::kExitFailed;
  }
  std::cout << read << ' ' << tried - read << '\n';
}
