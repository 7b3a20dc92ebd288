#pragma once
// People of 4 x 4 blocks of colour, and a matcher that a checkerboard fools, as in tests/python/support/toy_faces.py.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace toy {

using Bytes = std::vector<std::uint8_t>;

inline constexpr std::size_t side = 32, block = 8, values = side * side * 3, width = 48;
inline constexpr int gain = 4;
inline const std::string fixtures = IWMF_TEST_DATA "/guard/";
/// Python made them for the method iwmf with the preset paper, from shots 0 and 1 of 200 people, with the seed 1.
inline const std::string faces_file = fixtures + "version-1-faces.json",
                         classes_file = fixtures + "version-1-classes.json";

/// Of the i-th value of an image: its place in the embedding, and its square's sign.
inline std::size_t place_of(std::size_t i) { return i % 3 * 16 + i / 3 / side / block * 4 + i / 3 % side / block; }
inline int sign_of(std::size_t i) { return (i / 3 / side + i / 3 % side) % 2 == 0 ? 1 : -1; }

inline std::uint32_t scrambled(std::size_t number) {
  std::uint32_t x = static_cast<std::uint32_t>(number) * 0x9E3779B1U;
  x = (x ^ (x >> 15U)) * 0x85EBCA6BU;
  return x ^ (x >> 13U);
}

/// The photos of one person differ a little between shots.
inline Bytes photo(std::size_t person, std::size_t shot) {
  Bytes bytes(values);
  for (std::size_t i = 0; i < values; ++i) {
    const std::size_t place = width * person + place_of(i);
    bytes[i] = static_cast<std::uint8_t>(48 + scrambled(place) % 129 + scrambled(place + 1'000'000 * (shot + 1)) % 33);
  }
  return bytes;
}

/// The impostor's photo, which the matcher takes for the target's.
inline Bytes attacked(std::size_t impostor, std::size_t target) {
  Bytes bytes = photo(impostor, 1);
  const Bytes wanted = photo(target, 0);
  for (std::size_t i = 0; i < values; ++i)
    bytes[i] = static_cast<std::uint8_t>(bytes[i] + sign_of(i) * (wanted[i] - bytes[i]) / gain);
  return bytes;
}

/// Of a photo that is enlarged by `scale`, and pasted at `left` and `top`: ArcFace's, as x and y of each.
inline std::vector<float> landmarks(float scale, float left, float top) {
  std::vector<float> all{38.2946F, 51.6963F, 73.5318F, 51.5014F, 56.0252F,
                         71.7366F, 41.5493F, 92.3655F, 70.7299F, 92.2041F};
  for (std::size_t i = 0; i < 10; ++i) all[i] = (all[i] * side / 112 + 0.5F) * scale - 0.5F + (i % 2 == 0 ? left : top);
  return all;
}

inline void embed(const float* images, std::size_t count, float* outputs) {
  for (std::size_t n = 0; n < count; ++n) {
    std::vector<double> sums(width);
    for (std::size_t i = 0; i < values; ++i)
      sums[place_of(i)] += (2.0 * images[n * values + i] - 1) * (1 + gain * sign_of(i));
    for (std::size_t k = 0; k < width; ++k) outputs[n * width + k] = static_cast<float>(sums[k] / (block * block));
  }
}

/// A hardened copy: the checkerboard does not move it, and it sees a little less.
inline void embed_robustly(const float* images, std::size_t count, float* outputs) {
  std::fill_n(outputs, count * width, 0.0F);
  for (std::size_t i = 0; i < count * values; ++i) {
    if (const std::size_t place = place_of(i % values); place % 8 != 0)
      outputs[i / values * width + place] += 2 * images[i] - 1;
  }
}

}  // namespace toy
