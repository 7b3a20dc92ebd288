#pragma once
// libheif 1.19 puts the colours of an image that it crops and then turns two pixels off. Those are left to the reader.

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

/// Empty where libheif does it right.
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

}  // namespace purify
