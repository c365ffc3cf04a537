#include "rankbench/benchmarks/training/data/image.h"

#include <fmt/format.h>
#include <png.h>

#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "rankbench/benchmarks/training/data/jpeg_codec.h"
#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// Drops alpha and ignores gamma, as Pillow does. libpng's simplified interface would blend the one
// and correct the other, so this uses the full one.
class PngReader {
 public:
  explicit PngReader(std::string_view file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail, Ignore)),
        info_(png_create_info_struct(png_)) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  void Decode(Image& image) {
    if (info_ == nullptr) throw std::bad_alloc();
    if (setjmp(png_jmpbuf(png_)) != 0) throw InputError(error_);
    ReadPixels(image);
  }

 private:
  // An error jumps out of it, so it must own nothing.
  void ReadPixels(Image& image) {
    png_set_read_fn(png_, this, Supply);
    png_read_info(png_, info_);
    image.Reshape(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    png_set_expand(png_);
    png_set_strip_16(png_);
    png_set_strip_alpha(png_);
    png_set_gray_to_rgb(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < image.height; ++y) png_read_row(png_, image.Line(y), nullptr);
    }
  }

  static void Supply(png_structp png, png_bytep to, std::size_t size) {
    std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (size > rest.size()) png_error(png, "the PNG is cut short");
    std::memcpy(to, rest.data(), size);
    rest.remove_prefix(size);
  }

  static void Fail(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  static void Ignore(png_structp /*png*/, png_const_charp /*warning*/) {}

  std::string_view rest_;
  std::string error_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

void Image::Reshape(std::size_t new_width, std::size_t new_height) {
  if (new_width * new_height > kMaxPixels) {
    throw InputError(
        fmt::format("{}x{} is past the limit of {} pixels", new_width, new_height, kMaxPixels));
  }
  width = static_cast<int>(new_width);
  height = static_cast<int>(new_height);
  pixels.resize(new_width * new_height * kImageChannels);
  repaired = false;
}

ImageFormat FormatOf(std::string_view file) {
  if (file.starts_with("\xff\xd8\xff")) return ImageFormat::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1a\n")) return ImageFormat::kPng;
  return ImageFormat::kOther;
}

void DecodeImage(std::string_view file, Image& image) {
  switch (FormatOf(file)) {
    case ImageFormat::kJpeg:
      return DecodeJpeg(file, image);
    case ImageFormat::kPng:
      return PngReader(file).Decode(image);
    case ImageFormat::kOther:
      throw InputError("neither JPEG nor PNG");
  }
}

}  // namespace rankbench
