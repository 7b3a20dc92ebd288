#pragma once
// libjpeg, as an independent writer and reader.

#include <cstdio>
#include <cstdlib>

#include "io/sample_files.hpp"

// It needs <cstdio> first.
#include <jpeglib.h>

namespace samples {

struct JpegKind {
  J_COLOR_SPACE stored = JCS_YCbCr;
  int across = 2, down = 2;  ///< The sampling of the first component.
  bool progressive = false;
  unsigned restart_interval = 0;
  std::string profile{};
};

/// Four channels are CMYK as Adobe stores it: 255 is no ink.
inline std::string libjpeg_write(const Pixels& pixels, const JpegKind& kind = {}) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_height = static_cast<unsigned>(pixels.height);
  jpeg.image_width = static_cast<unsigned>(pixels.width);
  jpeg.input_components = static_cast<int>(pixels.channels);
  jpeg.in_color_space = pixels.channels == 1 ? JCS_GRAYSCALE : pixels.channels == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_colorspace(&jpeg, kind.stored);
  jpeg_set_quality(&jpeg, 95, TRUE);
  jpeg.comp_info[0].h_samp_factor = kind.across;
  jpeg.comp_info[0].v_samp_factor = kind.down;
  jpeg.restart_interval = kind.restart_interval;
  if (kind.progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  if (!kind.profile.empty()) {
    jpeg_write_icc_profile(&jpeg, reinterpret_cast<const JOCTET*>(kind.profile.data()),
                           static_cast<unsigned>(kind.profile.size()));
  }
  std::vector<JSAMPLE> bytes(pixels.values.begin(), pixels.values.end());
  for (std::size_t y = 0; y < pixels.height; ++y) {
    JSAMPROW row = &bytes[y * pixels.width * pixels.channels];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(buffer, buffer + size);
  std::free(buffer);
  return file;
}

/// Grey or RGB. CMYK is converted without a profile, as Pillow does.
inline Pixels libjpeg_read(const std::string& file, std::string* profile = nullptr) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 2, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  JOCTET* data = nullptr;
  if (unsigned size = 0; profile != nullptr && jpeg_read_icc_profile(&jpeg, &data, &size) != 0)
    profile->assign(data, data + size);
  std::free(data);
  jpeg_start_decompress(&jpeg);
  const auto stored = static_cast<std::size_t>(jpeg.output_components);
  Pixels pixels{jpeg.output_height, jpeg.output_width, stored == 1 ? 1U : 3U};
  std::vector<JSAMPLE> bytes(pixels.width * stored);
  for (JSAMPROW row = bytes.data(); jpeg.output_scanline < jpeg.output_height;) {
    jpeg_read_scanlines(&jpeg, &row, 1);
    for (std::size_t i = 0; i < bytes.size(); i += stored) {
      const unsigned paper = stored == 4 ? bytes[i + 3] : 255;
      for (std::size_t c = 0; c < pixels.channels; ++c) pixels.values.push_back((bytes[i + c] * paper + 127) / 255);
    }
  }
  jpeg_destroy_decompress(&jpeg);
  return pixels;
}

}  // namespace samples
