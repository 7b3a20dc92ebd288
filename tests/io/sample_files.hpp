#pragma once
// Files built byte by byte from their specifications, with none of the library's code. A file is a std::string.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace samples {

namespace fs = std::filesystem;

class TempFolder {
 public:
  TempFolder() { fs::create_directories(path_); }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

  fs::path save(const fs::path& name, const std::string& file) const {  // NOLINT(modernize-use-nodiscard)
    fs::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << file;
    return path_ / name;
  }

 private:
  fs::path path_ = fs::temp_directory_path() / ("iwmf-test-" + std::to_string(std::random_device()()));
};

inline std::string load(const fs::path& path) {
  std::ostringstream file;
  file << std::ifstream(path, std::ios::binary).rdbuf();
  return file.str();
}

/// Whole numbers from 0 to `maximum`, height x width x channel.
struct Pixels {
  std::size_t height = 0, width = 0, channels = 0;
  unsigned maximum = 255;
  std::vector<unsigned> values{};

  [[nodiscard]] unsigned at(std::size_t y, std::size_t x, std::size_t c) const {
    return values.at((y * width + x) * channels + c);
  }
  friend bool operator==(const Pixels&, const Pixels&) = default;
};

inline Pixels noise(std::size_t height, std::size_t width, std::size_t channels, unsigned maximum = 255) {
  std::mt19937 random(7);
  Pixels pixels{height, width, channels, maximum, std::vector<unsigned>(height * width * channels)};
  for (unsigned& value : pixels.values) value = static_cast<unsigned>(random() % (maximum + 1));
  return pixels;
}

/// Smooth enough for lossy formats, and different under every turn and flip.
inline Pixels ramps(std::size_t height, std::size_t width, std::size_t channels) {
  Pixels pixels{height, width, channels};
  for (std::size_t i = 0; i < height * width; ++i) {
    for (std::size_t c = 0; c < channels; ++c) {
      pixels.values.push_back(
          static_cast<unsigned>(20 + i / width * (150 - 30 * c) / height + i % width * (60 + 25 * c) / width));
    }
  }
  return pixels;
}

/// RGBA without its alpha, if that is full everywhere.
inline Pixels opaque(const Pixels& pixels) {
  if (pixels.channels != 4) return pixels;
  Pixels rgb{pixels.height, pixels.width, 3, pixels.maximum};
  for (std::size_t i = 0; i < pixels.values.size(); ++i) {
    if (i % 4 == 3 && pixels.values[i] != pixels.maximum) return pixels;
    if (i % 4 != 3) rgb.values.push_back(pixels.values[i]);
  }
  return rgb;
}

inline std::string little(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; size > 0; --size, value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

inline std::string big(std::uint64_t value, std::size_t size) {
  const std::string bytes = little(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

inline std::string pnm(const Pixels& pixels, bool plain = false) {
  const int kind = (pixels.channels == 1 ? 2 : 3) + (plain ? 0 : 3);
  std::ostringstream file;
  file << 'P' << kind << "\n# a comment\n" << pixels.width << ' ' << pixels.height << '\n' << pixels.maximum << '\n';
  for (const unsigned value : pixels.values) {
    file << (plain ? std::to_string(value) + '\n' : big(value, pixels.maximum > 255 ? 2 : 1));
  }
  return file.str();
}

/// `tables` is the rest of a longer header, then any masks and palette.
inline std::string bmp(int height, int width, unsigned bits, const std::string& rows, const std::string& tables = "",
                       unsigned compression = 0, unsigned header = 40) {
  const std::size_t start = 54 + tables.size();
  return "BM" + little(start + rows.size(), 8) + little(start, 4) + little(header, 4) +
         little(static_cast<unsigned>(width), 4) + little(static_cast<unsigned>(height), 4) + little(1, 2) +
         little(bits, 2) + little(compression, 4) + std::string(20, '\0') + tables + rows;
}

inline std::string bmp(const Pixels& rgb) {
  std::string rows;
  for (std::size_t y = rgb.height; y-- > 0; rows.resize((rows.size() + 3) / 4 * 4)) {
    for (std::size_t x = 0; x < rgb.width; ++x) {
      rows += little(rgb.at(y, x, 0) << 16U | rgb.at(y, x, 1) << 8U | rgb.at(y, x, 2), 3);
    }
  }
  return bmp(static_cast<int>(rgb.height), static_cast<int>(rgb.width), 24, rows);
}

inline std::string png_chunk(const std::string& type, const std::string& data) {
  std::uint32_t crc = ~0U;
  for (const char byte : type + data) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc % 2 == 1 ? crc / 2 ^ 0xEDB88320U : crc / 2;
  }
  return big(data.size(), 4) + type + data + big(~crc, 4);
}

inline std::string with_chunk(std::string png, const std::string& type, const std::string& data) {
  return png.insert(33, png_chunk(type, data));
}

/// A header that promises 8-bit RGB, and no pixels.
inline std::string empty_png(unsigned height, unsigned width) {
  return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", big(width, 4) + big(height, 4) + big(0x0802000000, 5)) +
         png_chunk("IEND", "");
}

inline std::string with_segment(std::string jpeg, unsigned marker, const std::string& data) {
  return jpeg.insert(2, big(0xFF00 + marker, 2) + big(data.size() + 2, 2) + data);
}

/// A TIFF directory with the image's width, then its orientation.
inline std::string exif(unsigned orientation, bool big_endian = false) {
  const auto number = big_endian ? big : little;
  const auto entry = [&](unsigned tag, unsigned value) {
    return number(tag, 2) + number(3, 2) + number(1, 4) + number(value, 2) + number(0, 2);
  };
  return (big_endian ? "MM" : "II") + number(42, 2) + number(8, 4) + number(2, 2) + entry(0x100, 3) +
         entry(0x112, orientation) + number(0, 4);
}

/// A colour profile without tags, whose header libpng accepts. `space` is "RGB ", "GRAY" or "CMYK".
inline std::string icc_profile(const std::string& space, std::size_t size = 400) {
  std::string profile = big(size, 4) + big(0, 4) + big(0x02000000, 4) + "mntr" + space + "XYZ ";
  profile.resize(36);
  profile += "acsp";
  profile.resize(68);
  profile += big(0xF6D6, 4) + big(0x10000, 4) + big(0xD32D, 4);  // the white of D50
  profile.resize(132);
  for (const unsigned value : noise(1, size - 132, 1).values) profile += static_cast<char>(value);
  return profile;
}

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                       bool fortran = false) {
  std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': (" + shape + "), }";
  header.resize(117, ' ');
  return "\x93NUMPY" + little(1, 2) + little(118, 2) + header + '\n' + data;
}

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace samples
