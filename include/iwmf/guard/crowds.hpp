#pragma once
// Finds where a model puts unusable photos, by spoiling copies of good ones.

#include <iwmf/core/context.hpp>
#include <iwmf/guard/measures.hpp>
#include <iwmf/guard/photos.hpp>
#include <numbers>
#include <random>

namespace iwmf::detail::guard {

using Spoil = std::function<Image<float>(const Image<float>&)>;

/// Where a pixel lies, from -0.5 to 0.5.
inline double from_centre(std::size_t i, std::size_t of) {
  return (static_cast<double>(i) + 0.5) / static_cast<double>(of) - 0.5;
}

/// Keeps only the detail that so many rows and columns can hold.
inline Spoil blurring(std::size_t rows, std::size_t columns) {
  return [=](const Image<float>& photo) { return resize(resize(photo, {rows, columns}), size_of(photo)); };
}

/// gain * pixel + offset + uniform noise of up to `noise`.
inline Spoil exposing(float gain, float offset, float noise = 0) {
  return [=](Image<float> photo) {
    std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same photos give the same calibration
    for (float& value : photo.storage()) {
      const float uniform = static_cast<float>(random() % 2001) / 1000 - 1;
      value = std::clamp(gain * value + offset + noise * uniform, 0.0F, 1.0F);
    }
    return photo;
  };
}

/// Zooms and turns about the centre, and shifts by shares of the sides. The edge is repeated.
inline Spoil misaligning(double zoom, double degrees, double right = 0, double down = 0) {
  const double angle = degrees * std::numbers::pi / 180, cos = std::cos(angle) / zoom, sin = std::sin(angle) / zoom;
  return [=](const Image<float>& photo) {
    const auto [height, width] = size_of(photo);
    const auto place = [](double at, std::size_t of) {
      return std::min(static_cast<std::size_t>(std::max(at + 0.5, 0.0) * static_cast<double>(of)), of - 1);
    };
    Image<float> moved = photo;
    for (std::size_t i = 0; i < height * width; ++i) {
      const double x = from_centre(i % width, width), y = from_centre(i / width, height);
      const std::size_t row = place(sin * x + cos * y - down, height), column = place(cos * x - sin * y - right, width);
      std::copy_n(photo.data() + 3 * (row * width + column), 3, moved.data() + 3 * i);
    }
    return moved;
  };
}

inline std::vector<Spoil> ways_to_spoil(Size size) {
  std::vector<Spoil> ways{blurring(size.height, 7), blurring(7, size.width)};  // by motion
  for (const std::size_t side : {1U, 8U, 12U, 18U}) ways.push_back(blurring(side, side));
  ways.insert(ways.end(), {exposing(0.05F, 0), exposing(0.07F, 0.55F), exposing(6, 0), exposing(1, 0, 0.47F)});
  for (const double zoom : {0.45, 0.62, 2.0}) ways.push_back(misaligning(zoom, 0));
  for (const double zoom : {1.45, 1.8}) ways.push_back(misaligning(zoom, 0, 0, -0.06));  // as a detector's box
  for (const double degrees : {-35, 35, 90, 180}) ways.push_back(misaligning(1, degrees));
  for (const double by : {-0.25, 0.25}) ways.insert(ways.end(), {misaligning(1, 0, by), misaligning(1, 0, 0, by)});
  return ways;
}

/// Four faces of soft ellipses, placed as ArcFace's alignment places them. Spoilt, they land near real ones.
inline Photos sketched_faces(Size size) {
  struct Ellipse {
    double x, y, width, height, shade;
  };
  static constexpr std::array<Ellipse, 6> parts{{{0.5, 0.4, 0.46, 0.55, 0.3},  // hair, skin, eyes, nose and mouth
                                                 {0.5, 0.58, 0.38, 0.45, 1},
                                                 {0.34, 0.46, 0.08, 0.035, 0.3},
                                                 {0.66, 0.46, 0.08, 0.035, 0.3},
                                                 {0.5, 0.66, 0.08, 0.025, 0.6},
                                                 {0.5, 0.82, 0.14, 0.03, 0.5}}};
  return {4, [size](std::size_t n) {
            auto face = Image<float>::from_shape({size.height, size.width, 3});
            for (std::size_t i = 0; i < face.size(); ++i) {
              const double x = from_centre(i / 3 % size.width, size.width) + 0.5,
                           y = from_centre(i / 3 / size.width, size.height) + 0.5;
              const double skin = std::array{0.85, 0.65, 0.55}[i % 3] * (1.1 - 0.18 * static_cast<double>(n));
              double value = 0.15 + 0.15 * static_cast<double>((3 * n + i % 3) % 5);
              for (const Ellipse& part : parts) {
                const double square = std::pow((x - part.x) / part.width, 2) + std::pow((y - part.y) / part.height, 2);
                value += std::exp(-square * square) * (part.shade * skin - value);
              }
              face.data()[i] = static_cast<float>(value);
            }
            return face;
          }};
}

/// For each way to spoil, the direction of the copies' mean embedding. `photos` are RGB, of the model's size.
inline std::vector<std::vector<float>> find_crowds(const GuardedModel& model, const Photos& photos,
                                                   const Calibration& calibration, const Context& context) {
  const std::vector<Spoil> ways = ways_to_spoil(calibration.size);
  std::vector sums(ways.size(), std::vector<float>(calibration.width));
  for (std::size_t i = 0; i < photos.size(); ++i) {
    const Image<float> photo = photos[i];
    for (std::size_t k = 0; k < ways.size(); ++k) {
      context.check_stop();
      const ModelOutputs output = model.unchecked(to_batch<float, 3>(ways[k](photo)), calibration.width);
      if (fault_of(row_of(output, 0)) != nullptr) continue;  // at a verdict that is an error, so it lets no one in
      const std::vector<float> direction = unit(row_of(output, 0));
      std::transform(direction.begin(), direction.end(), sums[k].begin(), sums[k].begin(), std::plus());
    }
  }
  std::erase_if(sums, [](const std::vector<float>& sum) { return fault_of(sum) != nullptr; });
  for (std::vector<float>& sum : sums) sum = unit(sum);
  return sums;
}

}  // namespace iwmf::detail::guard
