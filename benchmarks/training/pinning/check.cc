#include "rankbench/benchmarks/training/pinning/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

constexpr double kRoundingTolerance = 1e-3;

// nvJPEG rounds its inverse transform and enlarges chroma in its own way.
constexpr double kNvjpegTolerance = 3;

double MeanDifference(const float* planes, std::span<const std::uint8_t> pixels) {
  const std::size_t plane = pixels.size() / kImageChannels;
  double sum = 0;
  for (std::size_t i = 0; i < plane; ++i) {
    for (std::size_t c = 0; c < kImageChannels; ++c) {
      const double level = (planes[c * plane + i] + 1) * 127.5;
      sum += std::abs(level - pixels[i * kImageChannels + c]);
    }
  }
  return sum / static_cast<double>(pixels.size());
}

// Returns the image's mean difference.
double CheckImage(const float* planes, std::int64_t label, Sample sample, const DataSet& data,
                  const Pipeline& pipeline) {
  const auto fail = [&](const std::string& what) {
    throw WrongData(Printable(data.PathOf(sample)) + " arrived with " + what);
  };
  if (label != data.LabelOf(sample)) {
    fail(fmt::format("the label {} instead of {}", label, data.LabelOf(sample)));
  }
  Image image;
  try {
    data.Load(sample, image);
  } catch (const InputError&) {
    return 0;  // The file has changed since, or only nvJPEG can read it.
  }
  const bool nvjpeg = pipeline.mode == LoadMode::kTunedNvjpeg;
  if (nvjpeg && image.repaired) return 0;
  std::vector<std::uint8_t> expected(pipeline.image_values());
  AtenResizer().resize(image, pipeline.image_size, expected.data());
  const double difference = MeanDifference(planes, expected);
  if (std::isnan(difference) || difference > (nvjpeg ? kNvjpegTolerance : kRoundingTolerance)) {
    fail(fmt::format("pixels that are off by {:.3g} levels on average", difference));
  }
  return difference;
}

}  // namespace

// It has as many threads as the loader has workers, or it would take longer than the row's slices.
double CheckBatch(const Examples& batch, std::span<const Sample> samples, const DataSet& data,
                  const Pipeline& pipeline) {
  const at::Tensor labels = batch.labels.cpu();
  const at::Tensor images = batch.inputs.cpu();
  const auto threads = static_cast<std::size_t>(std::max(pipeline.workers, 1));
  const auto check_share = [&](std::size_t first) {
    AtenResizer().start_thread();
    double worst = 0;
    for (std::size_t i = first; i < samples.size(); i += threads) {
      worst = std::max(
          worst, CheckImage(images.const_data_ptr<float>() + i * pipeline.image_values(),
                            labels.const_data_ptr<std::int64_t>()[i], samples[i], data, pipeline));
    }
    return worst;
  };
  std::vector<std::future<double>> shares(threads);
  for (std::size_t i = 0; i < threads; ++i) {
    shares[i] = std::async(std::launch::async, check_share, i);
  }
  double worst = 0;
  for (std::future<double>& share : shares) worst = std::max(worst, share.get());
  return worst;
}

}  // namespace rankbench
