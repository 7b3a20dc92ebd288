#pragma once

#include <iwmf/core/bytes.hpp>
#include <iwmf/filter/iwmf.hpp>
#include <iwmf/guard/guard.hpp>
#include <iwmf/io/calibration.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

#include "toy_faces.hpp"

namespace toy {

inline iwmf::Image<float> image_of(const Bytes& bytes) { return iwmf::from_bytes(bytes, {side, side}); }
inline iwmf::Image<float> image(std::size_t person, std::size_t shot) { return image_of(photo(person, shot)); }

inline iwmf::Photos people(std::size_t count, std::size_t shot) {
  return {count, [shot](std::size_t person) { return image(person, shot); }};
}

inline iwmf::ModelOutputs matcher(const iwmf::Batch<float>& images) {
  auto outputs = iwmf::ModelOutputs::from_shape({images.shape(0), width});
  embed(images.data(), images.shape(0), outputs.data());
  return outputs;
}

inline iwmf::Iwmf filter() { return iwmf::Iwmf(iwmf::IwmfSettings::paper()); }

inline iwmf::Guard guard(const std::string& file = faces_file, iwmf::GuardedModel model = matcher) {
  return {std::move(model), filter(), iwmf::load_calibration(file)};
}

/// On shots 0 and 1 of 200 people.
inline const iwmf::Guard& calibrated() {
  static const iwmf::Guard made =
      iwmf::Guard(matcher, filter()).calibrated(people(200, 0), people(200, 1), {}, {.seed = 1});
  return made;
}

template <class A, class B>
double cosine(const A& a, const B& b) {
  return support::mean_product(a, b) / std::sqrt(support::mean_product(a, a) * support::mean_product(b, b));
}

}  // namespace toy
