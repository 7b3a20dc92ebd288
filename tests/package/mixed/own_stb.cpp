// The user's own stb, with external linkage, in the same unit as the library's.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "units.hpp"

bool own_stb_is_separate(const char* path) {
  stbi_set_flip_vertically_on_load(1);
  int width = 0;
  int height = 0;
  int channels = 0;
  stbi_uc* flipped = stbi_load(path, &width, &height, &channels, 0);
  if (flipped == nullptr) return false;
  const std::vector<std::uint8_t> upright = iwmf::to_bytes(iwmf::read_image(path));
  const std::ptrdiff_t row = std::ptrdiff_t{width} * channels;
  const bool separate = std::equal(flipped, flipped + row, upright.end() - row);
  stbi_image_free(flipped);
  return separate;
}
