#pragma once
// Reading JPEG with libjpeg-turbo. Where data is missing it would warn and paint grey; here that is an error.

#include <csetjmp>
#include <iwmf/io/image/orientation.hpp>

#include "jpeg_source.hpp"
#include "reader.hpp"

// It needs <jpeglib.h> first.
#include <jerror.h>

namespace purify {

class JpegReader final : public Reader {
 public:
  JpegReader(io::ByteView file, const iwmf::ImageLimits& limits) : file_(file), source_(file) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = escape;
    errors_.emit_message = [](j_common_ptr jpeg, int) {
      if (loses_pixels(jpeg->err->msg_code)) escape(jpeg);
    };
    const bool read = succeeds([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.src = &source_;
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 2, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    if (size().height != 0 && size().width != 0 && jpeg_.comp_info != nullptr) io::check_size(size(), limits);
    if (!read) refuse();
    if (jpeg_.data_precision != 8) io::unsupported(jpeg_.data_precision, "-bit JPEG");
    if (jpeg_.out_color_space == JCS_UNKNOWN) io::unsupported("JPEG of ", jpeg_.num_components, " components");
    // Without the marker, nothing says whether 0 is no ink or full ink.
    if (jpeg_.num_components == 4 && jpeg_.saw_Adobe_marker == FALSE) {
      io::unsupported("four-component JPEG without Adobe's colour marker");
    }
  }

  [[nodiscard]] iwmf::Size size() const override { return {jpeg_.image_height, jpeg_.image_width}; }

  Picture decode() override {
    ColourProfile profile{read_profile()};
    run([&] {
      jpeg_.buffered_image = jpeg_has_multiple_scans(&jpeg_);
      jpeg_start_decompress(&jpeg_);
    });
    if (jpeg_.buffered_image != FALSE) read_scans();
    Raster<JSAMPLE> raster{{size().height, size().width, static_cast<std::size_t>(jpeg_.output_components)}};
    run([&] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = raster.row(jpeg_.output_scanline);
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    if (jpeg_.arith_code != FALSE && source_.ran_out()) throw io::CutOff();  // that decoder gives no warning
    jpeg_abort_decompress(&jpeg_);  // frees its buffers, and leaves unread whatever follows the last scan
    if (raster.shape[2] == 4) raster.print_inks();
    return raster.picture(io::file_orientation(file_), std::move(profile));
  }

 private:
  static constexpr int max_scans = 100;  // each costs a pass over the image; encoders write about ten

  static bool loses_pixels(int code) {
#ifdef D_ARITH_CODING_SUPPORTED
    if (code == JWRN_ARITH_BAD_CODE) return true;
#endif
    return code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE;
  }

  [[noreturn]] static void escape(j_common_ptr jpeg) {
    std::longjmp(static_cast<JpegReader*>(jpeg->client_data)->escape_, 1);
  }

  /// libjpeg reports errors by longjmp, so nothing in `step` may have a destructor.
  template <class Step>
  bool succeeds(const Step& step) {
    if (setjmp(escape_) != 0) return false;
    step();
    return true;
  }

  template <class Step>
  void run(const Step& step) {
    if (!succeeds(step)) refuse();
  }

  [[noreturn]] void missing_data() const {
    if (source_.ran_out()) throw io::CutOff();
    io::damaged("JPEG", "part of its image data is missing");
  }

  [[noreturn]] void refuse() {
    const int code = errors_.msg_code;
    const int marker = errors_.msg_parm.i[0];
    if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (code == JWRN_HIT_MARKER || source_.ran_out()) missing_data();
    if (code == JERR_EMPTY_IMAGE && jpeg_.image_height == 0) {
      fail("JPEG whose height comes after the picture, in a DNL segment, is not supported");
    }
    if (code == JERR_BAD_PRECISION) io::unsupported(jpeg_.data_precision, "-bit JPEG");
    if (code == JERR_SOF_UNSUPPORTED) io::unsupported(marker % 4 == 3 ? "lossless JPEG" : "hierarchical JPEG");
    if (code == JERR_UNKNOWN_MARKER && marker == 0xF7) io::unsupported("JPEG-LS");
    if (code == JERR_FRACT_SAMPLE_NOTIMPL) io::unsupported("JPEG with fractional sampling");
    if (code == JERR_IMAGE_TOO_BIG) io::unsupported("JPEG of more than ", JPEG_MAX_DIMENSION, " pixels a side");
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
    library_failed(io::Format::jpeg, message.data());
  }

  io::Bytes read_profile() {
    JOCTET* data = nullptr;
    unsigned size = 0;
    run([&] { jpeg_read_icc_profile(&jpeg_, &data, &size); });
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(data, std::free);
    return {data, data + size};
  }

  /// Whether every component has been in a scan, and with `to_the_last_bit`, all of it.
  [[nodiscard]] bool scanned(bool to_the_last_bit) const {
    for (int c = 0; c < jpeg_.num_components; ++c) {
      if (jpeg_.comp_info[c].quant_table == nullptr) return false;
      if (jpeg_.progressive_mode == FALSE) continue;
      const std::span<const int> bits_to_come(jpeg_.coef_bits[c]);  // -1 before a coefficient's first scan
      if (bits_to_come[0] < 0) return false;
      if (to_the_last_bit && std::count(bits_to_come.begin(), bits_to_come.end(), 0) != DCTSIZE2) return false;
    }
    return true;
  }

  /// Stops after the last coefficient: phones put previews and videos there, with or without an end marker.
  void read_scans() {
    for (int status = JPEG_REACHED_SOS; status != JPEG_REACHED_EOI;) {
      run([&] { status = jpeg_consume_input(&jpeg_); });
      if (jpeg_.input_scan_number > max_scans) fail("the JPEG file has more than the limit of ", max_scans, " scans");
      if (status == JPEG_SCAN_COMPLETED && scanned(true)) break;
    }
    if (!scanned(source_.ran_out())) missing_data();
    run([&] { jpeg_start_output(&jpeg_, jpeg_.input_scan_number); });
  }

  struct Decompressor : jpeg_decompress_struct {
    Decompressor() : jpeg_decompress_struct() {}
    ~Decompressor() { jpeg_destroy_decompress(this); }
  };

  io::ByteView file_;
  JpegSource source_;
  jpeg_error_mgr errors_{};
  Decompressor jpeg_;
  std::jmp_buf escape_{};
};

}  // namespace purify
