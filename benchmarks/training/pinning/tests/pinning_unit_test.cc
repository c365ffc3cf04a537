#include <gtest/gtest.h>

#include <algorithm>

#include "rankbench/benchmarks/training/data/image_folder.h"
#include "rankbench/benchmarks/training/data/synthetic.h"
#include "rankbench/benchmarks/training/pinning/check.h"
#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/temporary_folder.h"
#include "rankbench/common/report/tables.h"

namespace rankbench {
namespace {

TEST(AtenResizer, AveragesAsPillowDoes) {
  // Each output weighs the three nearest columns 3 : 3 : 1.
  Image image;
  image.Reshape(4, 1);
  image.pixels = {0, 70, 255, 70, 0, 255, 140, 0, 255, 210, 0, 255};
  std::vector<std::uint8_t> out(12);
  AtenResizer().resize(image, 2, out.data());
  EXPECT_EQ(out, (std::vector<std::uint8_t>{50, 30, 255, 160, 0, 255, 50, 30, 255, 160, 0, 255}));
}

TEST(CheckBatch, FindsAWrongLabelAndWrongPixels) {
  const TemporaryFolder folder;
  WriteSyntheticImageNet(folder.path(), 2);
  const auto data = OpenImageFolder(folder.path());
  Pipeline pipeline = {LoadMode::kTuned, 16, 2};
  std::vector<Item> items = {{1}, {0}};
  std::vector<std::byte> pixels(2 * pipeline.image_bytes());
  CpuDecoder(*data, pipeline, AtenResizer()).Decode(0, items, pixels);
  std::vector<std::int64_t> labels = {1, 0};
  const Batch batch = {{1, 0}, pixels, std::as_writable_bytes(std::span(labels))};
  const auto check = [&] {
    return CheckBatch(TensorMaker(pipeline, at::kCPU)(batch), batch.samples, *data, pipeline);
  };
  EXPECT_LT(check(), 1e-4);

  labels[1] = 1;
  EXPECT_THROW(check(), WrongData);
  labels[1] = 0;

  pixels.back() ^= std::byte{1};
  EXPECT_THROW(check(), WrongData);
  pipeline.mode = LoadMode::kTunedNvjpeg;
  EXPECT_NEAR(check(), 1.0 / 768, 1e-4);
  std::ranges::rotate(pixels, pixels.begin() + 768);
  EXPECT_THROW(check(), WrongData);
}

Row RowOf(const std::string& mode, double rate) {
  return {
      .name = "memory_pinning/imagenet/small/" + mode + "/size:256/batch:100/ranks:1/manual_time",
      .seconds = 100 / rate,
      .counters = {{"examples_per_second", rate},
                   {"epoch_seconds", 5000 / rate},
                   {"data_wait_ms", 60},
                   {"copy_ms", 15},
                   {"compute_ms", 25}}};
}

TEST(PinningTable, SetsTheModesSideBySide) {
  Row skipped = RowOf("tuned", 1);
  skipped.status = Status::kSkipped;
  skipped.note = "cannot pin";
  const std::vector rows = {RowOf("pinned", 1250), RowOf("pageable", 1000), skipped};
  EXPECT_EQ(RenderTables(rows, {{"imagenet_images", "5000"}, {"imagenet_fits_page_cache", "true"}}),
            R"(
memory_pinning
imagenet: 5000 images; fits in the page cache

imagenet, small, size 256, batch 100, ranks 1
  mode      images/s    gain   epoch     step  data wait     copy  compute
  pinned        1250  +25.0%  4.00 s  80.0 ms    60.0 ms  15.0 ms  25.0 ms
  pageable      1000          5.00 s   100 ms    60.0 ms  15.0 ms  25.0 ms
  tuned     skipped: cannot pin
Pinning gains 25%. Without it, 60% of a step is spent waiting for data.
)");
}

TEST(PinningTable, SaysWhenPinningLosesOrDoesNothing) {
  const auto says = [](double rate, double variation, const std::string& words) {
    std::vector rows = {RowOf("pageable", 1000), RowOf("pinned", rate)};
    rows[0].variation = variation;
    return RenderTables(rows, {}).find(words) != std::string::npos;
  };
  EXPECT_TRUE(says(920, 0, "Pinning loses 8%."));
  EXPECT_TRUE(says(1020, 0, "no clear difference (under 3%)"));
  EXPECT_TRUE(says(1080, 0.05, "no clear difference (under 10%)"));
}

TEST(PinningTable, GivesNoAnswerWithoutAGpu) {
  const std::vector rows = {RowOf("pageable", 1000), RowOf("pinned", 2000)};
  EXPECT_EQ(RenderTables(rows, {{"backend", "host"}}).find("Pinning"), std::string::npos);
}

}  // namespace
}  // namespace rankbench
