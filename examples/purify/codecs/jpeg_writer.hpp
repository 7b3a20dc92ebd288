#pragma once
// Writing JPEG with libjpeg-turbo, for grey, the colour profile, and speed.

#include <csetjmp>
#include <cstdio>
#include <memory>

#include "reader.hpp"
#include "samples.hpp"

// It needs <cstdio> first.
#include <jpeglib.h>

// It needs <jpeglib.h> first.
#include <jerror.h>

namespace purify {

class JpegWriter {
 public:
  JpegWriter() = default;
  JpegWriter(const JpegWriter&) = delete;
  JpegWriter& operator=(const JpegWriter&) = delete;
  ~JpegWriter() { jpeg_destroy_compress(&jpeg_); }

  io::Bytes encode(Samples samples, const ColourProfile& profile, io::Bytes exif, int quality) && {
    if (!exif.empty()) exif.insert(exif.begin(), io::exif_prefix.begin(), io::exif_prefix.end());
    if (!write(samples, profile.icc_for(samples.shape[2]), exif, quality)) {
      if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
      std::array<char, JMSG_LENGTH_MAX> message{};
      errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
      fail("cannot encode the JPEG file: ", message.data());
    }
    return std::move(file_);
  }

 private:
  /// libjpeg reports errors by longjmp, so nothing in here may have a destructor.
  bool write(Samples& samples, io::ByteView icc, io::ByteView exif, int quality) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = [](j_common_ptr jpeg) {
      std::longjmp(static_cast<JpegWriter*>(jpeg->client_data)->escape_, 1);
    };
    if (setjmp(escape_) != 0) return false;

    const auto [height, width, channels] = samples.shape;
    jpeg_create_compress(&jpeg_);
    unsigned char* buffer = nullptr;
    unsigned long size = 0;
    jpeg_mem_dest(&jpeg_, &buffer, &size);
    jpeg_.image_height = static_cast<JDIMENSION>(height);
    jpeg_.image_width = static_cast<JDIMENSION>(width);
    jpeg_.input_components = static_cast<int>(channels);
    jpeg_.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality, TRUE);
    if (quality >= 90) jpeg_.comp_info[0].h_samp_factor = jpeg_.comp_info[0].v_samp_factor = 1;  // colour at full size
    jpeg_start_compress(&jpeg_, TRUE);
    if (!exif.empty()) jpeg_write_marker(&jpeg_, JPEG_APP0 + 1, exif.data(), static_cast<unsigned>(exif.size()));
    if (!icc.empty()) jpeg_write_icc_profile(&jpeg_, icc.data(), static_cast<unsigned>(icc.size()));
    for (std::size_t y = 0; y < height; ++y) {
      JSAMPROW row = samples.bytes.data() + y * width * channels;
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
    keep(buffer, size);
    return true;
  }

  void keep(unsigned char* buffer, std::size_t size) {
    const std::unique_ptr<unsigned char, void (*)(void*)> owner(buffer, std::free);
    file_.assign(buffer, buffer + size);
  }

  jpeg_compress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  io::Bytes file_;
};

}  // namespace purify
