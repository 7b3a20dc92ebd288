#pragma once
// Whether a photo can be matched at all. The embeddings of blurred, dark, blank or misaligned photos crowd together, so
// that any two of them match. Stored calibrations depend on these measures.

#include <iwmf/guard/measures.hpp>

namespace iwmf::detail::guard {

/// `rgb` is the photo at the model's size, and `original` the size that it came in.
inline Quality quality_of(Row rgb, Size size, Size original) {
  std::vector<float> grey(size.height * size.width);
  for (std::size_t i = 0; i < grey.size(); ++i) grey[i] = (rgb[3 * i] + rgb[3 * i + 1] + rgb[3 * i + 2]) / 3;
  const auto pixels = static_cast<double>(grey.size());
  const double mean = std::reduce(grey.begin(), grey.end(), 0.0) / pixels;
  Quality quality{.aspect = static_cast<double>(original.width) / static_cast<double>(original.height),
                  .contrast = std::sqrt(std::max(dot(grey, grey) / pixels - mean * mean, 0.0))};

  // Three pixels of a face of 112, which is about the finest detail that a matcher needs.
  const std::size_t side = std::min(size.height, size.width), fine = std::max<std::size_t>((side + 18) / 37, 1);
  if (side <= 6 * fine) return quality;
  const auto second_differences = [&](std::size_t lag) {
    double sum = 0;
    for (std::size_t y = 3 * fine; y + 3 * fine < size.height; ++y) {
      for (std::size_t i = y * size.width + 3 * fine; i + 3 * fine < (y + 1) * size.width; ++i) {
        sum += std::abs(grey[i - lag] + grey[i + lag] - 2 * grey[i]) +
               std::abs(grey[i - lag * size.width] + grey[i + lag * size.width] - 2 * grey[i]);
      }
    }
    return sum;
  };
  quality.sharpness = second_differences(fine) / std::max(second_differences(3 * fine), 1e-6 * pixels);
  return quality;
}

/// An embedding's cosine with the centre of each crowd of unusable photos, or 0 where that is negative.
inline std::vector<double> likenesses(Row embedding, const Calibration::Usability& usability) {
  const double own = length(embedding);
  std::vector<double> cosines;
  cosines.reserve(usability.crowds.size());
  for (const std::vector<float>& crowd : usability.crowds)
    cosines.push_back(std::max(dot(crowd, embedding) / own, 0.0));
  return cosines;
}

inline double likeness(Row embedding, const Calibration::Usability& usability) {
  double most = 0;
  for (const double cosine : likenesses(embedding, usability)) most = std::max(most, cosine);
  return most;
}

inline std::string_view why_not_one_face(const Quality& quality) {
  return quality.faces == 0 ? "no face was found" : quality.faces > 1 ? "the photo has several faces" : "";
}

/// Why a photo is unusable; empty if it is not. It depends on the raw photo alone, so it tells nothing of a template.
inline std::string_view why_unusable(const Quality& quality, Row embedding, const Calibration::Usability& usability) {
  if (quality.aspect < usability.least_aspect || quality.aspect > usability.most_aspect) {
    return "the photo is not cropped to the shape of the calibration's";
  }
  if (quality.contrast < usability.least_contrast) return "the photo is blank or too dark";
  if (quality.sharpness < usability.least_sharpness) return "the photo is blurred or too small";
  if (likeness(embedding, usability) > usability.most_likeness) {
    return "the photo is too poor for the model, or is not aligned as the calibration's were";
  }
  return {};
}

/// Two photos that are a little spoilt in the same way owe part of their score to that, even strangers'. A crowd's
/// centre catches only some of it, so what they share beyond the usual is taken from their score this many times.
constexpr double likeness_penalty = 5;

inline double shared_likeness(Row a, Row b, const Calibration::Usability& usability) {
  const std::vector<double> first = likenesses(a, usability), second = likenesses(b, usability);
  double most = 0;
  for (std::size_t k = 0; k < first.size(); ++k) most = std::max(most, first[k] * second[k]);
  return most;
}

inline double penalty(Row a, Row b, const Calibration::Usability& usability) {
  return likeness_penalty * std::max(shared_likeness(a, b, usability) - std::pow(usability.usual_likeness, 2), 0.0);
}

}  // namespace iwmf::detail::guard
