#pragma once
// Reading HEIC with libheif, which joins a grid's tiles, and crops, turns and mirrors the result.

#include <libheif/heif.h>

#include "heif_container.hpp"

#if LIBHEIF_NUMERIC_VERSION >> 16 == 0x0113
#include <libheif/heif_properties.h>
#endif

namespace purify {

struct CropAndTurn {
  iwmf::Size stored;
  std::size_t left = 0, top = 0;
  iwmf::Size kept;
  unsigned orientation = 1;
};

/// libheif 1.19 puts the colours of an image that it crops and then turns two pixels off. Empty where it does it right.
inline std::optional<CropAndTurn> left_to_reader([[maybe_unused]] heif_context* context,
                                                 [[maybe_unused]] const heif_image_handle* handle) {
#if LIBHEIF_NUMERIC_VERSION >> 16 == 0x0113
  const heif_item_id item = heif_image_handle_get_item_id(handle);
  std::array<heif_property_id, 4> steps{};
  const int count = heif_item_get_transformation_properties(context, item, steps.data(), 4);
  std::size_t next = 0;
  const auto take = [&](heif_item_property_type type) {
    const bool here = std::cmp_less(next, count) && heif_item_get_property_type(context, item, steps[next]) == type;
    return here ? std::optional(steps[next++]) : std::nullopt;
  };
  const auto crop = take(heif_item_property_type_transform_crop);
  const auto turn = take(heif_item_property_type_transform_rotation);
  const auto mirror = take(heif_item_property_type_transform_mirror);
  if (!crop || count == 1 || std::cmp_not_equal(next, count)) return {};

  const int width = heif_image_handle_get_ispe_width(handle), height = heif_image_handle_get_ispe_height(handle);
  int left = 0, top = 0, right = 0, bottom = 0;
  heif_item_get_property_transform_crop_borders(context, item, *crop, width, height, &left, &top, &right, &bottom);
  if (std::min({left, top, right, bottom}) < 0 || left >= width - right || top >= height - bottom) return {};
  const int degrees = turn ? heif_item_get_property_transform_rotation_ccw(context, item, *turn) : 0;
  const int flip = mirror ? 1 + heif_item_get_property_transform_mirror(context, item, *mirror) : 0;
  const auto length = [](int value) { return static_cast<std::size_t>(value); };
  return CropAndTurn{{length(height), length(width)},
                     length(left),
                     length(top),
                     {length(height - top - bottom), length(width - left - right)},
                     orientation_of_turns(length(degrees / 90), length(flip))};
#else
  return {};
#endif
}

inline void check_heic(const heif_error& error, io::ByteView file) {
  if (error.code == heif_error_Ok) return;
  const std::string message = io::printable(error.message);
  if (error.subcode == heif_suberror_Security_limit_exceeded) fail("the HEIC file is too large: ", message);
  if (error.code == heif_error_Memory_allocation_error) throw std::bad_alloc();
  if (is_cut_heif(file) && file.size() > io::big_endian(file, 0, 4)) throw io::CutOff();
  if (heif_have_decoder_for_format(heif_compression_HEVC) == 0) {
    fail("libheif has no decoder for HEIC; install one, such as the package libheif-plugin-libde265");
  }
  if (error.code == heif_error_Unsupported_feature) io::unsupported("this kind of HEIC (", message, ")");
  library_failed(io::Format::heic, message);
}

inline ColourProfile heic_profile(const heif_image_handle* handle, io::ByteView file) {
  io::Bytes icc(heif_image_handle_get_raw_color_profile_size(handle));
  if (!icc.empty()) {
    check_heic(heif_image_handle_get_raw_color_profile(handle, icc.data()), file);
    return {std::move(icc)};
  }
  heif_color_profile_nclx* codes = nullptr;
  const heif_error error = heif_image_handle_get_nclx_color_profile(handle, &codes);
  const Released<heif_color_profile_nclx> owner(codes, heif_nclx_color_profile_free);
  if (error.code != heif_error_Ok) return {};
  return profile_of_code_points(codes->color_primaries, codes->transfer_characteristics);
}

template <class Sample>
Raster<Sample> heic_raster(Released<const heif_image> image, iwmf::Size size, bool alpha) {
  int stride = 0;
  const std::uint8_t* rows = heif_image_get_plane_readonly(image.get(), heif_channel_interleaved, &stride);
  const int bits = sizeof(Sample) == 1 ? 8 : heif_image_get_bits_per_pixel_range(image.get(), heif_channel_interleaved);
  if (rows == nullptr || bits < 8 || bits > 16) library_failed(io::Format::heic, "its image data is invalid");
  Raster<Sample> raster{{size.height, size.width, alpha ? 4U : 3U}, (1U << bits) - 1};
  for (std::size_t y = 0; y < size.height; ++y, rows += stride) {
    Sample* target = raster.row(y);
    for (std::size_t i = 0; i < size.width * raster.shape[2]; ++i) {
      const unsigned value = sizeof(Sample) == 1 ? rows[i] : rows[2 * i] * 256U + rows[2 * i + 1];
      target[i] = static_cast<Sample>(std::min(value, raster.maximum));
    }
  }
  image.reset();  // makes room
  return raster;
}

inline Picture read_heic(io::ByteView file, const Admission& admit) {
#if LIBHEIF_NUMERIC_VERSION >= 0x010D0000
  [[maybe_unused]] static const heif_error plugins = heif_init(nullptr);
#endif
  if (io::has_brand(file, "msf1")) io::several_frames(io::Format::heic);
  const Released<heif_context> context(heif_context_alloc(), heif_context_free);
  check_heic(heif_context_read_from_memory_without_copy(context.get(), file.data(), file.size(), nullptr), file);
  // Thumbnails, depth maps and gain maps are not among these.
  check_one_image(io::Format::heic,
                  static_cast<std::size_t>(heif_context_get_number_of_top_level_images(context.get())));
  heif_image_handle* handle = nullptr;
  check_heic(heif_context_get_primary_image_handle(context.get(), &handle), file);
  const Released<const heif_image_handle> handle_owner(handle, heif_image_handle_release);
  const iwmf::Size stated = make_size(heif_image_handle_get_height(handle), heif_image_handle_get_width(handle));
  admit(stated);
  if (is_cut_heif(file)) throw io::CutOff();  // libheif may leave out a tile or the alpha that it cannot decode

  const bool alpha = heif_image_handle_has_alpha_channel(handle) != 0;
  const bool deep = heif_image_handle_get_luma_bits_per_pixel(handle) > 8;
  // Older versions can add alpha only in this byte order.
  const heif_chroma layout = deep ? (alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE)
                                  : (alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB);
  const auto own = left_to_reader(context.get(), handle);
  const Released<heif_decoding_options> options(heif_decoding_options_alloc(), heif_decoding_options_free);
  options->ignore_transformations = own ? 1 : 0;
  heif_image* decoded = nullptr;
  check_heic(heif_decode_image(handle, &decoded, heif_colorspace_RGB, layout, options.get()), file);
  Released<const heif_image> image(decoded, heif_image_release);
  const iwmf::Size size = make_size(heif_image_get_height(decoded, heif_channel_interleaved),
                                    heif_image_get_width(decoded, heif_channel_interleaved));
  io::check_size(size, admit.limits);
  // Versions of libheif round a crop differently, but more than that is another image than the file describes.
  if (own ? size != own->stored : size.height + size.width > stated.height + stated.width + 2) {
    io::unsupported("HEIC that decodes to another size than it states");
  }
  const auto finish = [&](auto raster) {
    if (alpha && heif_image_handle_is_premultiplied_alpha(handle) != 0) raster.divide_by_alpha();
    if (own) raster.crop(own->left, own->top, own->kept);
    Picture picture = raster.picture(own ? own->orientation : 1, heic_profile(handle, file));
    picture.orientation = 1;  // here the turn is a step of decoding, which every reader takes
    return picture;
  };
  if (deep) return finish(heic_raster<std::uint16_t>(std::move(image), size, alpha));
  return finish(heic_raster<std::uint8_t>(std::move(image), size, alpha));
}

}  // namespace purify
