#pragma once
// Reading HEIC with libheif, which joins a grid's tiles, and crops, turns and mirrors the result.

#include <libheif/heif.h>

#include "heic_turns.hpp"
#include "heif_container.hpp"
#include "reader.hpp"

namespace purify {

class HeicReader final : public Reader {
 public:
  HeicReader(io::ByteView file, const iwmf::ImageLimits& limits) : file_(file), limits_(limits) {
    if (io::has_brand(file, "msf1")) io::several_frames(io::Format::heic);
    check(heif_context_read_from_memory_without_copy(context_.get(), file.data(), file.size(), nullptr));
    // Thumbnails, depth maps and gain maps are not among these.
    const int count = heif_context_get_number_of_top_level_images(context_.get());
    check_one_image(io::Format::heic, static_cast<std::size_t>(count));
    heif_image_handle* handle = nullptr;
    check(heif_context_get_primary_image_handle(context_.get(), &handle));
    handle_.reset(handle);
    io::check_size(size(), limits);
  }

  [[nodiscard]] iwmf::Size size() const override {
    return {static_cast<std::size_t>(heif_image_handle_get_height(handle_.get())),
            static_cast<std::size_t>(heif_image_handle_get_width(handle_.get()))};
  }

  Picture decode() override {
    if (is_cut_heif(file_)) throw io::CutOff();  // libheif may leave out a tile or the alpha that it cannot decode
    const bool alpha = heif_image_handle_has_alpha_channel(handle_.get()) != 0;
    if (heif_image_handle_get_luma_bits_per_pixel(handle_.get()) <= 8) {
      return decode_as<std::uint8_t>(alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB, alpha);
    }
    // Older versions can add alpha only in this byte order.
    return decode_as<std::uint16_t>(alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE,
                                    alpha);
  }

 private:
  static heif_context* new_context() {
#if LIBHEIF_NUMERIC_VERSION >= 0x010D0000
    [[maybe_unused]] static const heif_error plugins = heif_init(nullptr);
#endif
    return heif_context_alloc();
  }

  void check(const heif_error& error) const {
    if (error.code == heif_error_Ok) return;
    const std::string message = io::printable(error.message);
    if (error.subcode == heif_suberror_Security_limit_exceeded) fail("the HEIC file is too large: ", message);
    if (error.code == heif_error_Memory_allocation_error) throw std::bad_alloc();
    if (is_cut_heif(file_) && file_.size() > io::big_endian(file_, 0, 4)) throw io::CutOff();
    if (heif_have_decoder_for_format(heif_compression_HEVC) == 0) {
      fail("libheif has no decoder for HEIC; install one, such as the package libheif-plugin-libde265");
    }
    if (error.code == heif_error_Unsupported_feature) io::unsupported("this kind of HEIC (", message, ")");
    library_failed(io::Format::heic, message);
  }

  template <class Sample>
  Picture decode_as(heif_chroma layout, bool alpha) {
    const auto own = left_to_reader(context_.get(), handle_.get());
    const Released<heif_decoding_options> options(heif_decoding_options_alloc(), heif_decoding_options_free);
    options->ignore_transformations = own ? 1 : 0;
    heif_image* decoded = nullptr;
    check(heif_decode_image(handle_.get(), &decoded, heif_colorspace_RGB, layout, options.get()));
    Released<const heif_image> image(decoded, heif_image_release);
    const iwmf::Size size{static_cast<std::size_t>(heif_image_get_height(decoded, heif_channel_interleaved)),
                          static_cast<std::size_t>(heif_image_get_width(decoded, heif_channel_interleaved))};
    io::check_size(size, limits_);
    // Versions of libheif round a crop differently, but more than that is another image than the file describes.
    if (own ? size != own->stored : size.height + size.width > this->size().height + this->size().width + 2) {
      io::unsupported("HEIC that decodes to another size than it states");
    }
    int stride = 0;
    const std::uint8_t* rows = heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
    const int bits = sizeof(Sample) == 1 ? 8 : heif_image_get_bits_per_pixel_range(decoded, heif_channel_interleaved);
    if (rows == nullptr || bits < 8 || bits > 16) library_failed(io::Format::heic, "its image data is invalid");

    Raster<Sample> raster{{size.height, size.width, alpha ? 4U : 3U}, (1U << bits) - 1};
    for (std::size_t y = 0; y < size.height; ++y, rows += stride) {
      Sample* target = raster.row(y);
      for (std::size_t i = 0; i < size.width * raster.shape[2]; ++i) {
        const unsigned value = sizeof(Sample) == 1 ? rows[i] : rows[2 * i] * 256U + rows[2 * i + 1];
        target[i] = static_cast<Sample>(std::min(value, raster.maximum));
      }
    }
    image.reset();
    if (alpha && heif_image_handle_is_premultiplied_alpha(handle_.get()) != 0) raster.divide_by_alpha();
    if (own) raster.crop(own->left, own->top, own->kept);
    Picture picture = raster.picture(own ? own->orientation : 1, profile());
    picture.orientation = 1;  // here the turn is a step of decoding, which every reader takes
    return picture;
  }

  [[nodiscard]] ColourProfile profile() const {
    io::Bytes icc(heif_image_handle_get_raw_color_profile_size(handle_.get()));
    if (!icc.empty()) {
      check(heif_image_handle_get_raw_color_profile(handle_.get(), icc.data()));
      return {std::move(icc)};
    }
    heif_color_profile_nclx* codes = nullptr;
    const heif_error error = heif_image_handle_get_nclx_color_profile(handle_.get(), &codes);
    const Released<heif_color_profile_nclx> owner(codes, heif_nclx_color_profile_free);
    if (error.code != heif_error_Ok) return {};
    return profile_of_code_points(codes->color_primaries, codes->transfer_characteristics);
  }

  io::ByteView file_;
  iwmf::ImageLimits limits_;
  Released<heif_context> context_{new_context(), heif_context_free};
  Released<const heif_image_handle> handle_{nullptr, heif_image_handle_release};
};

}  // namespace purify
