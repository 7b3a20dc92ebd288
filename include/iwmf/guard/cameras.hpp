#pragma once
// What other cameras and light make of a photo. Calibration and the evaluator both use these.

#include <iwmf/core/random.hpp>
#include <iwmf/guard/photos.hpp>
#include <numbers>

namespace iwmf::detail::guard {

enum class Camera { noise, sharpening, jpeg, dim, vivid, grey };

constexpr std::array<std::string_view, 6> camera_names{"noise", "sharpening", "jpeg", "dim", "vivid", "grey"};

inline float luma(const float* rgb) { return 0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2]; }

/// Pillow's SHARPEN. The border stays.
inline void sharpen(Image<float>& rgb) {
  const Image<float> photo = rgb;
  for (std::size_t y = 1; y + 1 < photo.shape(0); ++y) {
    for (std::size_t i = 3; i + 3 < 3 * photo.shape(1); ++i) {
      const std::size_t x = i / 3, c = i % 3;
      float sum = 0;
      for (std::size_t k = 0; k < 9; ++k) sum += photo(y + k / 3 - 1, x + k % 3 - 1, c);
      rgb(y, x, c) = (17 * photo(y, x, c) - sum) / 8;
    }
  }
}

/// Rounds the 8 x 8 cosine transforms of one plane, by JPEG's tables for quality 50 (ITU-T T.81, Annex K).
inline void quantise(Image<float>& planes, std::size_t plane, bool is_colour) {
  static constexpr std::array<std::uint8_t, 64> of_luma{
      16, 11,  10,  16, 24, 40, 51, 61, 12,  12,  14,  19,  26, 58, 60, 55,  14,  13,  16,  24, 40, 57,
      69, 56,  14,  17, 22, 29, 51, 87, 80,  62,  18,  22,  37, 56, 68, 109, 103, 77,  24,  35, 55, 64,
      81, 104, 113, 92, 49, 64, 78, 87, 103, 121, 120, 101, 72, 92, 95, 98,  112, 100, 103, 99};
  static constexpr std::array<std::uint8_t, 16> of_colour{17, 18, 24, 47, 18, 21, 26, 66,
                                                          24, 26, 56, 99, 47, 66, 99, 99};
  using Block = std::array<float, 64>;
  Block waves{};  // frequency x place
  for (std::size_t i = 0; i < 64; ++i) {
    const std::size_t turns = i / 8 * (2 * (i % 8) + 1);
    waves[i] = std::cos(static_cast<float>(turns) * std::numbers::pi_v<float> / 16) / std::sqrt(i < 8 ? 8.0F : 4.0F);
  }
  // It also transposes, so twice is the whole transform.
  const auto along_rows = [&](const Block& block, bool back) {
    Block result{};
    for (std::size_t i = 0; i < 512; ++i) {
      const std::size_t to = i / 64, row = i / 8 % 8, from = i % 8;
      result[8 * to + row] += block[8 * row + from] * waves[back ? 8 * from + to : 8 * to + from];
    }
    return result;
  };
  const auto [height, width] = size_of(planes);
  for (std::size_t top = 0; top < height; top += 8) {
    for (std::size_t left = 0; left < width; left += 8) {
      const auto at = [&, last_row = height - 1, last_column = width - 1](std::size_t i) -> float& {
        return planes(std::min(top + i / 8, last_row), std::min(left + i % 8, last_column), plane);
      };
      Block block{};
      for (std::size_t i = 0; i < 64; ++i) block[i] = 255 * at(i);
      block = along_rows(along_rows(block, false), false);
      for (std::size_t i = 0; i < 64; ++i) {
        const float step = !is_colour            ? of_luma[i]
                           : i < 32 && i % 8 < 4 ? of_colour[i / 8 * 4 + i % 8]
                                                 : std::uint8_t{99};
        block[i] = step * std::round(block[i] / step);
      }
      block = along_rows(along_rows(block, true), true);
      for (std::size_t i = 64; i-- > 0;) at(i) = block[i] / 255;  // backwards, so that the padding is overwritten
    }
  }
}

/// JPEG at quality 50, with colour at half the size.
inline void compress(Image<float>& rgb) {
  constexpr float middle = 128.0F / 255;
  const Size size = size_of(rgb);
  for (float* p = rgb.data(); p != rgb.data() + rgb.size(); p += 3) {
    const float y = luma(p);
    std::copy_n(std::array{y - middle, (p[2] - y) / 1.772F, (p[0] - y) / 1.402F}.data(), 3, p);
  }
  Image<float> colour = resize(rgb, {ceil_div(size.height, 2), ceil_div(size.width, 2)});
  quantise(rgb, 0, false), quantise(colour, 1, true), quantise(colour, 2, true);
  colour = resize(colour, size);
  for (std::size_t i = 0; i < rgb.size(); i += 3) {
    const float y = rgb.data()[i] + middle, blue = colour.data()[i + 1], red = colour.data()[i + 2];
    std::copy_n(std::array{y + 1.402F * red, y - 0.344F * blue - 0.714F * red, y + 1.772F * blue}.data(), 3,
                rgb.data() + i);
  }
}

/// Sensor noise of 8 levels, sharpening, JPEG 50, a third of the light, twice the colour, or none. It is in 8 bits.
inline Image<float> through_camera(Camera camera, Image<float> rgb, std::uint64_t image_id) {
  if (camera == Camera::noise) {
    std::vector<float> noise(rgb.size());
    RandomStream(0, image_id, 0).normals(0, 0, std::span(noise));
    change_each(rgb, noise, [](float value, float normal) { return value + 8.0F / 255 * normal; });
  }
  if (camera == Camera::sharpening) sharpen(rgb);
  if (camera == Camera::jpeg) compress(rgb);
  if (camera == Camera::dim) change_each(rgb, [](float value) { return value / 3; });
  if (camera == Camera::vivid || camera == Camera::grey) {
    for (float* p = rgb.data(); p != rgb.data() + rgb.size(); p += 3) {
      std::transform(p, p + 3, p, [&, y = luma(p)](float value) { return camera == Camera::grey ? y : 2 * value - y; });
    }
  }
  change_each(rgb, [](float value) { return std::round(255 * clamped_to_unit(value)) / 255; });
  return rgb;
}

}  // namespace iwmf::detail::guard
