// For the tests in Python: dump_data_set cifar|images|synthetic FOLDER [COUNT]
//
// Prints a line for each of the first COUNT samples, with tabs between its path, its label, and
// either its width, height and pixels in hex or why it is left out. "synthetic" writes the
// stand-ins to FOLDER.

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "rankbench/benchmarks/training/data/cifar.h"
#include "rankbench/benchmarks/training/data/image_folder.h"
#include "rankbench/benchmarks/training/data/synthetic.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

std::string Describe(const DataSet& data, Sample sample) try {
  constexpr std::string_view kDigits = "0123456789abcdef";
  Image image;
  data.Load(sample, image);
  std::string text = fmt::format("{}\t{}\t", image.width, image.height);
  for (const std::uint8_t value : image.pixels) text += {kDigits[value / 16], kDigits[value % 16]};
  return text;
} catch (const InputError& error) {
  return error.what();
}

void Run(std::string_view kind, const char* folder, int count) {
  if (kind == "synthetic") {
    WriteSyntheticCifar(folder, count);
    WriteSyntheticImageNet(folder, count);
    return;
  }
  const IndexObserver observer = {
      .progress = [](std::size_t images) { std::cerr << "indexed " << images << '\n'; },
      .warn = [](const std::string& message) { std::cerr << message << '\n'; }};
  const auto data = kind == "cifar" ? OpenCifar(folder) : OpenImageFolder(folder, observer);
  for (Sample sample = 0; sample < std::min<std::size_t>(count, data->size()); ++sample) {
    fmt::print("{}\t{}\t{}\n", data->PathOf(sample), data->LabelOf(sample),
               Describe(*data, sample));
  }
}

}  // namespace
}  // namespace rankbench

int main(int argc, char** argv) try {
  if (argc < 3) throw rankbench::InputError("too few arguments");
  rankbench::Run(argv[1], argv[2], argc > 3 ? std::stoi(argv[3]) : 100);
} catch (const rankbench::InputError& error) {
  std::cerr << error.what() << '\n';
  return rankbench::kExitBadInput;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return rankbench::kExitFailed;
}
