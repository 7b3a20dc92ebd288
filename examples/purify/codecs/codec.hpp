#pragma once
// What the readers and writers of all types share.

#include <cerrno>
#include <iwmf/io/files/names.hpp>
#include <iwmf/io/image/exif.hpp>
#include <memory>
#include <utility>

#include "picture.hpp"

namespace purify {

template <class T>
using Released = std::unique_ptr<T, void (*)(T*)>;

/// For TIFF, GIF, HEIC and AVIF, whose libraries a build may lack.
Picture read_optional(io::Format format, io::ByteView file, const Admission& admit);

/// Moves up to `wanted` bytes from the start of `rest`, and returns how many.
inline std::size_t take_bytes(io::ByteView& rest, void* target, std::size_t wanted) {
  const std::size_t count = std::min(wanted, rest.size());
  std::copy_n(rest.begin(), count, static_cast<std::uint8_t*>(target));
  rest = rest.subspan(count);
  return count;
}

template <class Number>
iwmf::Size make_size(Number height, Number width) {
  return {static_cast<std::size_t>(height), static_cast<std::size_t>(width)};
}

/// Reports what a library says. Most of them blame the file when malloc has failed.
[[noreturn]] inline void library_failed(io::Format format, std::string_view message) {
  if (errno == ENOMEM) throw std::bad_alloc();
  io::damaged(io::format_name(format), io::printable(message.substr(0, message.find_last_not_of(" \n") + 1)));
}

/// What an encoder takes: height x width x channel. 16-bit samples have their high byte first, as in PNG and PPM.
struct Samples {
  iwmf::Shape shape{};
  bool sixteen_bits = false;
  io::Bytes bytes{}, exif{};
  ColourProfile profile{};
};

/// Whole-number pixels as a decoder gives them, height x width x channel.
template <class Sample>
struct Raster {
  iwmf::Shape shape{};
  unsigned maximum = 255;
  std::vector<Sample> samples = std::vector<Sample>(shape[0] * shape[1] * shape[2]);

  Sample* row(std::size_t y) { return samples.data() + y * shape[1] * shape[2]; }

  void crop(std::size_t left, std::size_t top, iwmf::Size size) {
    Raster inside{{size.height, size.width, shape[2]}, maximum};
    for (std::size_t y = 0; y < size.height; ++y) {
      std::copy_n(row(top + y) + left * shape[2], size.width * shape[2], inside.row(y));
    }
    *this = std::move(inside);
  }

  /// Keeps these channels, in rising order.
  void keep_channels(const std::vector<std::size_t>& kept) {
    std::size_t target = 0;
    for (std::size_t pixel = 0; pixel < samples.size(); pixel += shape[2]) {
      for (const std::size_t channel : kept) samples[target++] = samples[pixel + channel];
    }
    samples.resize(target);
    shape[2] = kept.size();
  }

  /// From CMYK in which 0 is full ink, by the plain formula. Any alpha stays.
  void print_inks() {
    for (std::size_t pixel = 0; pixel < samples.size(); pixel += shape[2]) {
      const unsigned paper = samples[pixel + 3];
      for (std::size_t i = pixel; i < pixel + 3; ++i) {
        samples[i] = static_cast<Sample>((samples[i] * paper + maximum / 2) / maximum);
      }
    }
    keep_channels(shape[2] == 4 ? std::vector<std::size_t>{0, 1, 2} : std::vector<std::size_t>{0, 1, 2, 4});
  }

  /// For colours that were stored multiplied by alpha.
  void divide_by_alpha() {
    for (std::size_t pixel = 0; pixel < samples.size(); pixel += shape[2]) {
      const unsigned alpha = samples[pixel + shape[2] - 1];
      for (std::size_t i = pixel; alpha != 0 && i + 1 < pixel + shape[2]; ++i) {
        samples[i] = static_cast<Sample>(std::min(maximum, (samples[i] * maximum + alpha / 2) / alpha));
      }
    }
  }

  [[nodiscard]] Picture picture(unsigned orientation, ColourProfile profile = {}) const {
    return {io::upright_image(samples.data(), shape, maximum, orientation), maximum > 255, std::move(profile),
            orientation};
  }
};

}  // namespace purify
