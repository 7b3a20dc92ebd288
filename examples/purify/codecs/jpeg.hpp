#pragma once
// Reading and writing JPEG with libjpeg-turbo.

#include <iwmf/io/image/orientation.hpp>

#include "libjpeg.hpp"

namespace purify {

class JpegReader {
 public:
  explicit JpegReader(io::ByteView file) : file_(file), source_(file) {}

  Picture read(const Admission& admit) && {
    const bool read = jpeg_.succeeds([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.src = &source_;
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 2, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    const iwmf::Size size{jpeg_.image_height, jpeg_.image_width};
    if (size.height != 0 && size.width != 0 && jpeg_.comp_info != nullptr) admit(size);
    if (!read) refuse();
    if (jpeg_.data_precision != 8) io::unsupported(jpeg_.data_precision, "-bit JPEG");
    if (jpeg_.out_color_space == JCS_UNKNOWN) io::unsupported("JPEG of ", jpeg_.num_components, " components");
    // Without the marker, nothing says whether 0 is no ink or full ink.
    if (jpeg_.num_components == 4 && jpeg_.saw_Adobe_marker == FALSE) {
      io::unsupported("four-component JPEG without Adobe's colour marker");
    }

    ColourProfile profile{read_profile()};
    run([&] {
      jpeg_.buffered_image = jpeg_has_multiple_scans(&jpeg_);
      jpeg_start_decompress(&jpeg_);
    });
    if (jpeg_.buffered_image != FALSE) read_scans();
    Raster<JSAMPLE> raster{{size.height, size.width, static_cast<std::size_t>(jpeg_.output_components)}};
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

  void run(const std::function<void()>& step) {
    if (!jpeg_.succeeds(step)) refuse();
  }

  [[noreturn]] void missing_data() const {
    if (source_.ran_out()) throw io::CutOff();
    io::damaged("JPEG", "part of its image data is missing");
  }

  [[noreturn]] void refuse() {
    const std::string message = jpeg_.message();
    const int code = jpeg_.err->msg_code, marker = jpeg_.err->msg_parm.i[0];
    if (code == JWRN_HIT_MARKER || source_.ran_out()) missing_data();
    if (code == JERR_EMPTY_IMAGE && jpeg_.image_height == 0) {
      fail("JPEG whose height comes after the picture, in a DNL segment, is not supported");
    }
    if (code == JERR_BAD_PRECISION) io::unsupported(jpeg_.data_precision, "-bit JPEG");
    if (code == JERR_SOF_UNSUPPORTED) io::unsupported(marker % 4 == 3 ? "lossless JPEG" : "hierarchical JPEG");
    if (code == JERR_UNKNOWN_MARKER && marker == 0xF7) io::unsupported("JPEG-LS");
    if (code == JERR_FRACT_SAMPLE_NOTIMPL) io::unsupported("JPEG with fractional sampling");
    if (code == JERR_IMAGE_TOO_BIG) io::unsupported("JPEG of more than ", JPEG_MAX_DIMENSION, " pixels a side");
    library_failed(io::Format::jpeg, message);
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

  io::ByteView file_;
  JpegSource source_;
  Libjpeg<jpeg_decompress_struct> jpeg_;
};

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
