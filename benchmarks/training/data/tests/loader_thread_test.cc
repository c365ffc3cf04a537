// The loader's threads and streams. CI runs this under ThreadSanitizer too.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <numeric>
#include <set>

#include "rankbench/benchmarks/training/data/cpu_decoder.h"
#include "rankbench/benchmarks/training/data/files.h"
#include "rankbench/benchmarks/training/data/image_folder.h"
#include "rankbench/benchmarks/training/data/loader.h"
#include "rankbench/benchmarks/training/data/synthetic.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/temporary_folder.h"
#include "rankbench/common/tests/support/deferring_device.h"

namespace rankbench {
namespace {

constexpr int kSize = 4;
constexpr std::size_t kSamples = 53;
constexpr std::size_t kValues = std::size_t{kImageChannels} * kSize * kSize;

std::uint8_t ValueOf(Sample sample, std::size_t index) {
  return std::size_t{sample} * 3 + index * 5;
}

// Each label is its sample's number.
class Numbered final : public DataSet {
 public:
  std::size_t size() const override { return kSamples; }
  int classes() const override { return kSamples; }
  std::size_t bytes() const override { return 0; }
  int LabelOf(Sample sample) const override { return static_cast<int>(sample); }
  std::string PathOf(Sample /*sample*/) const override { return ""; }

  void Load(Sample sample, Image& image) const override {
    ++loads;
    if (fails) throw std::logic_error("the disk is on fire");
    if (bad.contains(sample)) throw InputError("bad");
    image.Reshape(kSize, kSize);
    for (std::size_t i = 0; i < kValues; ++i) image.pixels[i] = ValueOf(sample, i);
  }

  std::set<Sample> bad;
  bool fails = false;
  mutable std::atomic<int> loads = 0;
};

void Crop(const Image& image, int size, std::uint8_t* out) {
  std::copy_n(image.pixels.begin(), kImageChannels * size * size, out);
}

// What the device's main stream found in a batch, when it got round to it.
struct Arrival {
  std::vector<std::byte> images;
  std::vector<std::int64_t> labels;
};

struct Rig {
  Rig(Device& device, const DataSet& data, const Pipeline& pipeline, Sampler sampler)
      : stream(device.stream()),
        decoder(data, pipeline, {Crop}),
        loader(device, data, decoder, pipeline, std::move(sampler)) {}

  void Pass(std::int64_t steps) {
    for (std::int64_t step = 0; step < steps; ++step) {
      const Batch& batch = loader.Next();
      if (batch.samples.empty()) continue;
      Arrival& arrival = arrivals.emplace_back();
      arrival.images.resize(batch.images.size());
      arrival.labels.resize(batch.samples.size());
      stream.Copy(arrival.images, batch.images);
      stream.Copy(std::as_writable_bytes(std::span(arrival.labels)), batch.labels);
    }
    loader.Finish();
  }

  std::vector<Sample> Labels() const {
    std::vector<Sample> labels;
    for (const Arrival& arrival : arrivals) {
      labels.insert(labels.end(), arrival.labels.begin(), arrival.labels.end());
    }
    return labels;
  }

  std::deque<Arrival> arrivals;
  Stream& stream;
  CpuDecoder decoder;
  Loader loader;
};

// The value at `index` of the image at `place`, as the byte that it was.
long LevelAt(const Arrival& arrival, const Pipeline& pipeline, std::size_t place,
             std::size_t index) {
  const std::byte* const image = &arrival.images[place * pipeline.image_bytes()];
  if (!pipeline.sends_floats()) return static_cast<long>(image[index]);
  const std::size_t planar = index % kImageChannels * kSize * kSize + index / kImageChannels;
  return std::lround((reinterpret_cast<const float*>(image)[planar] + 1) * 127.5);
}

void ExpectRightPixels(const Rig& rig, const Pipeline& pipeline) {
  for (const Arrival& arrival : rig.arrivals) {
    for (std::size_t place = 0; place < arrival.labels.size(); ++place) {
      for (std::size_t i = 0; i < kValues; ++i) {
        ASSERT_EQ(LevelAt(arrival, pipeline, place, i), ValueOf(arrival.labels[place], i));
      }
    }
  }
}

class LoaderTest : public testing::TestWithParam<std::tuple<LoadMode, int, bool>> {
 protected:
  Device& device() { return std::get<bool>(GetParam()) ? static_cast<Device&>(deferring_) : host_; }

  const Pipeline pipeline_ = {std::get<LoadMode>(GetParam()), kSize, 5, std::get<int>(GetParam())};
  Numbered data_;

 private:
  HostDevice host_;
  DeferringDevice deferring_;
};

// The deferring device copies as late as it may, so a slot refilled too early shows here.
TEST_P(LoaderTest, DeliversTheSamplersOrderWithTheRightPixels) {
  Sampler sampler(kSamples, {}, 3);
  Rig rig(device(), data_, pipeline_, sampler);
  rig.Pass(7);
  rig.Pass(*sampler.Steps(pipeline_.batch_size) - 7);
  EXPECT_EQ(rig.Labels(), sampler.Next(1000));
  EXPECT_EQ(rig.loader.TakeTally().examples, 3 * kSamples);
  ExpectRightPixels(rig, pipeline_);
}

TEST_P(LoaderTest, LeavesOutBadImagesAndKeepsTheirCause) {
  Sampler sampler(kSamples, {}, 1);
  std::vector<Sample> order = Sampler(sampler).Next(kSamples);
  // A batch's first, its last, two neighbours, and a whole batch.
  for (const int position : {0, 9, 11, 12, 20, 21, 22, 23, 24}) data_.bad.insert(order[position]);
  Rig rig(device(), data_, pipeline_, sampler);
  rig.Pass(*sampler.Steps(pipeline_.batch_size) + 2);
  std::erase_if(order, [&](Sample sample) { return data_.bad.contains(sample); });
  EXPECT_EQ(rig.Labels(), order);
  EXPECT_EQ(rig.loader.TakeTally().examples, order.size());
  EXPECT_EQ(rig.loader.faults().size(), 9);
  EXPECT_EQ(rig.loader.faults().at(*data_.bad.begin()), "bad");
  ExpectRightPixels(rig, pipeline_);
}

TEST_P(LoaderTest, LoadsNothingEarlyAndNeverMoreThanTheRingAhead) {
  Rig rig(device(), data_, pipeline_, Sampler(kSamples));
  EXPECT_EQ(data_.loads, 0);
  rig.Pass(20);
  rig.loader.Restart(Sampler(kSamples, {}, 1));
  EXPECT_LE(data_.loads.exchange(0), (20 + rig.loader.ring_size()) * pipeline_.batch_size);

  rig.arrivals.clear();
  rig.Pass(11);
  EXPECT_EQ(data_.loads, kSamples);
  EXPECT_EQ(rig.Labels(), Sampler(kSamples).Next(kSamples));
  ExpectRightPixels(rig, pipeline_);
}

TEST_P(LoaderTest, RethrowsAWorkersFailure) {
  data_.fails = true;
  Rig rig(device(), data_, pipeline_, Sampler(kSamples));
  EXPECT_THROW(rig.Pass(1), std::logic_error);
}

TEST_P(LoaderTest, MayBeDestroyedInMidPass) {
  std::int64_t label = -1;
  {
    Rig rig(device(), data_, pipeline_, Sampler(kSamples));
    rig.stream.Copy(std::as_writable_bytes(std::span(&label, 1)),
                    rig.loader.Next().labels.first(sizeof(label)));
  }
  EXPECT_EQ(label, Sampler(kSamples).Next(1).front());
}

INSTANTIATE_TEST_SUITE_P(ModesWorkersAndDevices, LoaderTest,
                         testing::Combine(testing::ValuesIn(kLoadModes),
                                          testing::Values(0, 1, 3, 16), testing::Bool()));

TEST(Loader, APassGainsNothingFromAFullRing) {
  HostDevice device;
  Numbered data;
  const Pipeline pipeline = {LoadMode::kTuned, kSize, 5, 1};
  Rig rig(device, data, pipeline, Sampler(kSamples));
  rig.Pass(1);
  const std::int64_t full = rig.loader.ring_size() * pipeline.batch_size;
  while (data.loads < full) std::this_thread::yield();
  rig.Pass(4);
  // The last batch of the full ring may have been finished only during the pass.
  EXPECT_GE(data.loads - full, 3 * pipeline.batch_size);
}

TEST(Loader, RefusesWhereMemoryCannotBePinned) {
  class Unpinnable final : public HostDevice {
    Buffer Allocate(Memory kind, std::size_t bytes) override {
      if (kind == Memory::kPinned) throw OutOfMemory("cannot pin");
      return HostDevice::Allocate(kind, bytes);
    }
  } device;
  const Numbered data;
  for (const LoadMode mode : kLoadModes) {
    const auto run = [&] { Rig(device, data, {mode, kSize, 5, 2}, Sampler(kSamples)).Pass(2); };
    if (mode == LoadMode::kPageable) {
      run();
    } else {
      EXPECT_THROW(run(), Skip) << NameOf(mode);
    }
  }
}

TEST(Loader, ManyWorkersDecodeFilesAsOneDoes) {
  const TemporaryFolder folder;
  WriteSyntheticImageNet(folder.path(), 4);
  const auto data = OpenImageFolder(folder.path());
  const auto load = [&](int workers) {
    HostDevice device;
    Rig rig(device, *data, {LoadMode::kTuned, 64, 12, workers}, Sampler(4, {}, 3));
    rig.Pass(1);
    return rig.arrivals.at(0).images;
  };
  EXPECT_EQ(load(4), load(0));
}

TEST(Sampler, RanksSeeEachSampleOncePerEpochInANewOrder) {
  std::vector<Sample> all(kSamples);
  std::iota(all.begin(), all.end(), 0);
  for (const int ranks : {1, 2, 7, 53}) {
    std::array<std::vector<Sample>, 2> epochs;
    for (int rank = 0; rank < ranks; ++rank) {
      Sampler sampler(kSamples, {rank, ranks}, 2);
      EXPECT_EQ(sampler.Steps(4), std::ceil(2 * std::ceil(53.0 / ranks) / 4));
      const std::vector<Sample> seen = sampler.Next(1000);
      EXPECT_EQ(sampler.Remainder(4), seen.size() % 4);
      for (std::size_t i = 0; i < seen.size(); ++i) epochs[2 * i / seen.size()].push_back(seen[i]);
    }
    EXPECT_TRUE(std::ranges::is_permutation(epochs[0], all));
    EXPECT_TRUE(std::ranges::is_permutation(epochs[1], all));
    EXPECT_NE(epochs[0], epochs[1]);
  }
}

}  // namespace
}  // namespace rankbench
