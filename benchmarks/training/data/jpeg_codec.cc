#include "rankbench/benchmarks/training/data/jpeg_codec.h"

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <memory>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

// Owns a libjpeg compressor or decompressor, and turns its errors into exceptions.
template <typename State>
class Codec {
 public:
  Codec() {
    state.err = jpeg_std_error(&errors_);
    state.client_data = &escape_;
    errors_.error_exit = Escape;
    errors_.emit_message = [](j_common_ptr common, int level) {
      if (level >= 0) return;
      // libjpeg would paint the missing part gray.
      if (common->err->msg_code == JWRN_JPEG_EOF) Escape(common);
      ++common->err->num_warnings;
    };
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { jpeg_destroy(common()); }

  // An error jumps out of `calls`, which therefore must own nothing.
  template <typename Calls>
  void Run(const Calls& calls) {
    if (setjmp(escape_) == 0) return calls();
    if (errors_.msg_code == JWRN_JPEG_EOF) throw InputError("the JPEG is cut short");
    std::array<char, JMSG_LENGTH_MAX> message = {};
    errors_.format_message(common(), message.data());
    throw InputError(message.data());
  }

  State state = {};

 private:
  [[noreturn]] static void Escape(j_common_ptr common) {
    std::longjmp(*static_cast<std::jmp_buf*>(common->client_data), 1);
  }

  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&state); }

  jpeg_error_mgr errors_ = {};
  std::jmp_buf escape_ = {};
};

using Decompressor = Codec<jpeg_decompress_struct>;

void ReadHeader(std::string_view file, Decompressor& jpeg) {
  jpeg.Run([&] {
    jpeg_create_decompress(&jpeg.state);
    jpeg_mem_src(&jpeg.state, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&jpeg.state, TRUE);
  });
}

// Files hold the inks inverted, as Photoshop writes them.
void InksToRgb(const std::vector<std::uint8_t>& inks, std::uint8_t* rgb) {
  for (std::size_t i = 0; i < inks.size(); i += 4) {
    for (int c = 0; c < kImageChannels; ++c) *rgb++ = (inks[i + c] * inks[i + 3] + 127) / 255;
  }
}

}  // namespace

void DecodeJpeg(std::string_view file, Image& image) {
  Decompressor jpeg;
  ReadHeader(file, jpeg);
  jpeg_decompress_struct& state = jpeg.state;
  image.Reshape(state.image_width, state.image_height);
  const bool cmyk = state.num_components == 4;
  std::vector<std::uint8_t> inks(cmyk ? 4 * image.width : 0);
  state.out_color_space = cmyk ? JCS_CMYK : JCS_RGB;
  jpeg.Run([&] {
    jpeg_start_decompress(&state);
    while (state.output_scanline < state.output_height) {
      std::uint8_t* const line = image.Line(state.output_scanline);
      JSAMPROW target = cmyk ? inks.data() : line;
      jpeg_read_scanlines(&state, &target, 1);
      InksToRgb(inks, line);
    }
  });
  image.repaired = state.err->num_warnings > 0;
}

std::optional<Extent> ExtentOfPlainJpeg(std::string_view file) {
  if (FormatOf(file) != ImageFormat::kJpeg || !file.ends_with("\xff\xd9")) return std::nullopt;
  Decompressor jpeg;
  try {
    ReadHeader(file, jpeg);
  } catch (const InputError&) {
    return std::nullopt;
  }
  const jpeg_decompress_struct& state = jpeg.state;
  const bool plain =
      (state.jpeg_color_space == JCS_YCbCr || state.jpeg_color_space == JCS_GRAYSCALE) &&
      state.progressive_mode == FALSE && state.comps_in_scan == state.num_components &&
      state.err->num_warnings == 0;
  if (!plain) return std::nullopt;
  return Extent{static_cast<int>(state.image_width), static_cast<int>(state.image_height)};
}

std::string EncodeJpeg(const Image& image, Chroma chroma, int quality) {
  Codec<jpeg_compress_struct> jpeg;
  jpeg_compress_struct& state = jpeg.state;
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg.Run([&] {
    jpeg_create_compress(&state);
    jpeg_mem_dest(&state, &bytes, &size);
    state.image_width = image.width;
    state.image_height = image.height;
    state.input_components = kImageChannels;
    state.in_color_space = JCS_RGB;
    jpeg_set_defaults(&state);
    jpeg_set_quality(&state, quality, TRUE);
    if (chroma == Chroma::kGray) jpeg_set_colorspace(&state, JCS_GRAYSCALE);
    state.comp_info->h_samp_factor = state.comp_info->v_samp_factor =
        chroma == Chroma::k420 ? 2 : 1;
    jpeg_start_compress(&state, TRUE);
    for (std::size_t y = 0; y < state.image_height; ++y) {
      auto* line = const_cast<JSAMPROW>(&image.pixels[y * image.width * kImageChannels]);
      jpeg_write_scanlines(&state, &line, 1);
    }
    jpeg_finish_compress(&state);
  });
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace rankbench
