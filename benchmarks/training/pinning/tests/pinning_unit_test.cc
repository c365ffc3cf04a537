#include <gtest/gtest.h>

#include <algorithm>

#include "rankbench/benchmarks/training/data/image_folder.h"
#include "rankbench/benchmarks/training/data/synthetic.h"
#include "rankbench/benchmarks/training/pinning/check.h"
#include "rankbench/benchmarks/training/pinning/cpu_resize.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/temporary_folder.h"
#include "rankbench/common/tests/support/render_rows.h"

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
  std::vector<DecodeItem> items = {{1}, {0}};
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
  return {.name = Name::Parse("memory_pinning/imagenet/small/" + mode +
                              "/size:256/batch:100/ranks:1/manual_time"),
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
  EXPECT_EQ(RenderRows(rows, {{"imagenet_images", "5000"}, {"imagenet_fits_page_cache", "true"}}),
            R"(
memory_pinning
imagenet: 5000 images; fits in the page cache

imagenet, small, size 256, batch 100, ranks 1
  mode      images/s    gain   epoch     step  data wait     copy  compute
  pinned        1250  +25.0%  4.00 s  80.0 ms    60.0 ms  15.0 ms  25.0 ms
  pageable      1000          5.00 s   100 ms    60.0 ms  15.0 ms  25.0 ms
  tuned     skipped: cannot pin
The modes took too few turns to tell a gain from noise. A preset gives them enough.
Without pinning, 60% of a step is spent waiting for data.
)");
}

// The lines below the table, for a pinned row with this gain, interval and copy.
std::string AnswerFor(double gain, double low, double high, double copy_ms) {
  std::vector rows = {RowOf("pageable", 1000), RowOf("pinned", 1000 * (1 + gain))};
  rows[1].counters.insert(
      {{"gain", gain}, {"gain_low", low}, {"gain_high", high}, {"gain_pairs", 12}});
  rows[1].counters["copy_ms"] = copy_ms;
  rows[1].counters["data_wait_ms"] = rows[1].seconds * 1e3 - copy_ms - 25;
  const std::string text = RenderRows(rows, {});
  return text.substr(text.find("Pinning"));
}

TEST(PinningTable, GivesTheGainWithItsIntervalAndWhereItComesFrom) {
  EXPECT_EQ(
      AnswerFor(0.25, 0.2, 0.3, 3),
      "Pinning gains 25.0% (95% interval +20.0% to +30.0%, from 12 pairs).\n"
      "A step spends 8.00 ms less waiting for data, 12.0 ms less copying, 0 ns less computing.\n");
  EXPECT_TRUE(AnswerFor(-0.08, -0.1, -0.05, 15).starts_with("Pinning loses 8.0% ("));
  EXPECT_TRUE(
      AnswerFor(0.13, -0.01, 0.3, 15).starts_with("Pinning makes no clear difference: +13.0% ("));
  EXPECT_TRUE(AnswerFor(0.01, -0.03, 0.04, 15).starts_with("Pinning gains less than 5%, if any"));
  EXPECT_TRUE(AnswerFor(1, 0.9, 1.1, 14)
                  .ends_with("Copying does not explain the gain: it took only 15.0 ms.\n"));
}

TEST(PinningTable, GivesNoAnswerWithoutAGpu) {
  const std::vector rows = {RowOf("pageable", 1000), RowOf("pinned", 2000)};
  EXPECT_EQ(RenderRows(rows, {{"backend", "host"}}).find("Pinning"), std::string::npos);
}

}  // namespace
}  // namespace rankbench
