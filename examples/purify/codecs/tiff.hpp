#pragma once
// Reading TIFF with libtiff: which page is the image, and what its samples mean.

#include "libtiff.hpp"

namespace purify {

class TiffReader {
 public:
  explicit TiffReader(io::ByteView file) : file_(not_camera_raw(file)), tiff_(file), layout_(only_page(tiff_)) {}

  Picture read(const Admission& admit) && {
    admit({layout_.height, layout_.width});
    constexpr std::uint64_t usual_tile = std::uint64_t{1} << 22U;  // it may well be larger than a small image
    io::check_size({layout_.block_height, layout_.block_width}, {std::max(admit.limits.max_pixels, usual_tile)});
    check_kind();

    const bool jpeg = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && !layout_.planar;
    const bool ycbcr = photometric_ == PHOTOMETRIC_YCBCR;
    if (ycbcr && jpeg) TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    TiffFile::forget_faults();
    Raster<std::uint16_t> raster = ycbcr && !jpeg ? read_tiff_ycbcr(tiff_, layout_) : read_tiff_samples(tiff_, layout_);

    if (photometric_ == PHOTOMETRIC_PALETTE) raster = through_tiff_palette(tiff_, raster);
    if (extra_ == EXTRASAMPLE_UNSPECIFIED && raster.shape[2] == 4) raster.keep_channels({0, 1, 2});
    if (extra_ == EXTRASAMPLE_ASSOCALPHA) raster.divide_by_alpha();
    if (photometric_ == PHOTOMETRIC_MINISWHITE || photometric_ == PHOTOMETRIC_SEPARATED) invert(raster);
    if (photometric_ == PHOTOMETRIC_SEPARATED) raster.print_inks();

    const io::ByteView icc = tiff_.list<std::uint8_t>(TIFFTAG_ICCPROFILE);
    const unsigned orientation = tiff_.field<std::uint16_t>(TIFFTAG_ORIENTATION);
    return raster.picture(
        orientation != 0 ? orientation : io::exif_orientation({}, tiff_.list<std::uint8_t>(TIFFTAG_XMLPACKET)),
        {{icc.begin(), icc.end()}});
  }

 private:
  /// CR2, DNG, NEF and ARW are TIFF files whose first page is only a preview.
  static io::ByteView not_camera_raw(io::ByteView file) {
    const bool preview = (io::exif_tag(file, TIFFTAG_SUBFILETYPE).value_or(0) & FILETYPE_REDUCEDIMAGE) != 0;
    if (io::has_at(file, 8, "CR\x02") || io::exif_tag(file, TIFFTAG_DNGVERSION) ||
        (preview && io::exif_tag(file, TIFFTAG_SUBIFD))) {
      io::unsupported("camera raw");
    }
    return file;
  }

  /// Leaves the file at that page. Thumbnails and the levels of a pyramid do not count.
  static TiffLayout only_page(const TiffFile& tiff) {
    const auto several = [] {
      fail("the TIFF file has several pages; split it first, for example with: magick IN page%d.png");
    };
    std::optional<toff_t> page;
    const toff_t first = TIFFCurrentDirOffset(tiff.get());
    for (;;) {
      if ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
        if (page) several();
        page = TIFFCurrentDirOffset(tiff.get());
      }
      if (TIFFLastDirectory(tiff.get()) != 0) break;
      TiffFile::forget_faults();
      if (TIFFReadDirectory(tiff.get()) == 0) tiff.refuse();
    }
    const toff_t wanted = page.value_or(first);
    if (wanted != TIFFCurrentDirOffset(tiff.get()) && TIFFSetSubDirectory(tiff.get(), wanted) == 0) tiff.refuse();

    // A volume has one directory for all its slices, and so may a stack from ImageJ.
    const std::string_view text = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    const bool stack = text.starts_with("ImageJ=") && text.find("\nimages=") != std::string_view::npos &&
                       text.find("\nimages=1\n") == std::string_view::npos;
    if (stack || tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) several();
    return TiffLayout(tiff);
  }

  [[nodiscard]] std::size_t colour_channels() const {
    constexpr std::uint16_t colour_filter_array = 32'803, linear_raw = 34'892;
    if (photometric_ == colour_filter_array || photometric_ == linear_raw) io::unsupported("camera raw");
    if (photometric_ <= PHOTOMETRIC_MINISBLACK || photometric_ == PHOTOMETRIC_PALETTE) return 1;
    if (photometric_ == PHOTOMETRIC_RGB || photometric_ == PHOTOMETRIC_YCBCR) return 3;
    if (photometric_ == PHOTOMETRIC_SEPARATED &&
        tiff_.field<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK) {
      return 4;
    }
    io::unsupported("TIFF in a colour space other than grey, RGB, YCbCr and CMYK");
  }

  void check_kind() {
    const std::size_t colours = colour_channels();
    const auto type = tiff_.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if ((type != SAMPLEFORMAT_UINT && type != SAMPLEFORMAT_VOID) || layout_.bits > 16) {
      fail("TIFF of floating-point, signed or 32-bit samples is not supported, since it does not say what white is; ",
           "save it as a .npy array and give --range");
    }
    const auto compression = tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (TIFFIsCODECConfigured(compression) == 0) io::unsupported("TIFF with compression number ", compression);
    if (layout_.bits == 0 || layout_.channels < colours) io::damaged("TIFF", "its samples do not fit its colours");
    if (layout_.channels == colours) return;

    // OpenCV writes alpha without saying so. A fourth sample that is declared to mean nothing is padding.
    const auto extras = tiff_.list<std::uint16_t, std::uint16_t>(TIFFTAG_EXTRASAMPLES);
    const bool declared = file_[2] + file_[3] == TIFF_VERSION_BIG || io::exif_tag(file_, TIFFTAG_EXTRASAMPLES);
    extra_ = declared && !extras.empty() ? extras[0] : EXTRASAMPLE_UNASSALPHA;
    if (layout_.channels > colours + 1 || (extra_ == EXTRASAMPLE_UNSPECIFIED && photometric_ != PHOTOMETRIC_RGB)) {
      fail("the TIFF file has ", layout_.channels,
           " bands, and not all are colour or alpha; save those to purify alone");
    }
  }

  void invert(Raster<std::uint16_t>& raster) const {
    const std::size_t colours = colour_channels();
    for (std::size_t pixel = 0; pixel < raster.samples.size(); pixel += raster.shape[2]) {
      for (std::size_t i = pixel; i < pixel + colours; ++i) {
        raster.samples[i] = static_cast<std::uint16_t>(raster.maximum - raster.samples[i]);
      }
    }
  }

  /// For a file that does not say, as libtiff's tools and fax software assume.
  [[nodiscard]] std::uint16_t usual_photometric() const {
    if (layout_.channels >= 3) return PHOTOMETRIC_RGB;
    return layout_.bits == 1 ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
  }

  io::ByteView file_;
  TiffFile tiff_;
  TiffLayout layout_;
  std::uint16_t photometric_ = tiff_.field(TIFFTAG_PHOTOMETRIC, usual_photometric());
  std::optional<int> extra_;  ///< What the sample after the colours means.
};

}  // namespace purify
