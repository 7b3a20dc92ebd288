#pragma once
// Reading and writing JPEG with libjpeg-turbo. The headers check a file's structure first.

#include <array>
#include <csetjmp>
#include <cstdio>
#include <iwmf/io/image/jpeg_segments.hpp>
#include <iwmf/io/image/orientation.hpp>

#include "codec.hpp"

// It needs <cstdio> first.
#include <jpeglib.h>

// It needs <jpeglib.h> first.
#include <jerror.h>

namespace purify {

/// `State` is jpeg_compress_struct or jpeg_decompress_struct.
template <class State>
class Libjpeg : public State {
 public:
  Libjpeg() : State() {
    this->err = jpeg_std_error(&errors_);
    this->client_data = &escape_;
    errors_.error_exit = [](j_common_ptr jpeg) { std::longjmp(*static_cast<std::jmp_buf*>(jpeg->client_data), 1); };
    // Where data is missing it would warn and paint grey.
    errors_.emit_message = [](j_common_ptr jpeg, int) {
#ifdef D_ARITH_CODING_SUPPORTED
      if (jpeg->err->msg_code == JWRN_ARITH_BAD_CODE) jpeg->err->error_exit(jpeg);
#endif
      if (jpeg->err->msg_code == JWRN_HIT_MARKER || jpeg->err->msg_code == JWRN_HUFF_BAD_CODE)
        jpeg->err->error_exit(jpeg);
    };
  }
  Libjpeg(const Libjpeg&) = delete;
  Libjpeg& operator=(const Libjpeg&) = delete;
  ~Libjpeg() { jpeg_destroy(common()); }

  /// libjpeg reports errors by longjmp, so nothing in `step` may have a destructor.
  bool succeeds(const std::function<void()>& step) {
    if (setjmp(escape_) != 0) return false;
    step();
    return true;
  }

  /// Of the last error.
  std::string message() {
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::array<char, JMSG_LENGTH_MAX> text{};
    errors_.format_message(common(), text.data());
    return text.data();
  }

 private:
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(static_cast<State*>(this)); }

  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

inline io::Bytes joined_parts(const io::JpegFile& parsed, std::size_t room) {
  io::Bytes file;
  file.reserve(room);
  for (const auto& [segment, coded] : parsed.parts) {
    io::append(file, segment);
    io::append(file, coded);
  }
  // Zeros before a real end marker forgive an encoder that left out its last bits.
  if (parsed.ended) file.insert(file.end() - 2, 4, 0);
  return file;
}

inline Picture read_jpeg(io::ByteView file, const Admission& admit) {
  const io::JpegFile parsed = io::JpegParser(file, admit).parse();
  if (parsed.arithmetic && !parsed.ended) throw io::CutOff();  // that decoder gives no warning
  const io::Bytes plain = joined_parts(parsed, file.size() + 32);
  Libjpeg<jpeg_decompress_struct> jpeg;
  const auto run = [&](const std::function<void()>& step) {
    if (jpeg.succeeds(step)) return;
    const std::string message = jpeg.message();
    if (jpeg.err->msg_code == JWRN_HIT_MARKER) parsed.lacks_data();
    if (jpeg.err->msg_code == JERR_IMAGE_TOO_BIG)
      io::unsupported("JPEG of more than ", JPEG_MAX_DIMENSION, " pixels a side");
    library_failed(io::Format::jpeg, message);
  };
  JOCTET* icc = nullptr;
  unsigned icc_size = 0;
  run([&] {
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, plain.data(), plain.size());
    // Some encoders misnumber their restart markers. If one is really missing, the scan ends too early.
    jpeg.src->resync_to_restart = [](j_decompress_ptr state, int) -> boolean {
      if (state->unread_marker >= JPEG_RST0 && state->unread_marker <= JPEG_RST0 + 7) state->unread_marker = 0;
      return TRUE;
    };
    jpeg_save_markers(&jpeg, JPEG_APP0 + 2, 0xFFFF);
    jpeg_read_header(&jpeg, TRUE);
    jpeg_read_icc_profile(&jpeg, &icc, &icc_size);
  });
  const std::unique_ptr<JOCTET, void (*)(void*)> owner(icc, std::free);
  run([&] { jpeg_start_decompress(&jpeg); });
  Raster<JSAMPLE> raster{{parsed.size.height, parsed.size.width, static_cast<std::size_t>(jpeg.output_components)}};
  run([&] {
    while (jpeg.output_scanline < jpeg.output_height) {
      JSAMPROW row = raster.row(jpeg.output_scanline);
      jpeg_read_scanlines(&jpeg, &row, 1);
    }
  });
  jpeg_abort_decompress(&jpeg);  // frees its buffers
  if (raster.shape[2] == 4) raster.print_inks();
  return raster.picture(io::file_orientation(file), {{icc, icc + icc_size}});
}

inline io::Bytes write_jpeg(Samples samples, int quality) {
  const io::ByteView icc = samples.profile.icc_for(samples.shape[2]);
  io::Bytes& exif = samples.exif;
  if (!exif.empty()) exif.insert(exif.begin(), io::exif_prefix.begin(), io::exif_prefix.end());
  Libjpeg<jpeg_compress_struct> jpeg;
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  const bool written = jpeg.succeeds([&] {
    const auto [height, width, channels] = samples.shape;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &buffer, &size);
    jpeg.image_height = static_cast<JDIMENSION>(height);
    jpeg.image_width = static_cast<JDIMENSION>(width);
    jpeg.input_components = static_cast<int>(channels);
    jpeg.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, quality, TRUE);
    if (quality >= 90) jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;  // colour at full size
    jpeg_start_compress(&jpeg, TRUE);
    if (!exif.empty()) jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif.data(), static_cast<unsigned>(exif.size()));
    if (!icc.empty()) jpeg_write_icc_profile(&jpeg, icc.data(), static_cast<unsigned>(icc.size()));
    for (JSAMPROW row = samples.bytes.data(); jpeg.next_scanline < height; row += width * channels) {
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
  });
  if (!written) fail("cannot encode the JPEG file: ", jpeg.message());
  const std::unique_ptr<unsigned char, void (*)(void*)> owner(buffer, std::free);
  return {buffer, buffer + size};
}

}  // namespace purify
