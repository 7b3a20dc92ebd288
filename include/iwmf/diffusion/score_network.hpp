#pragma once
// The one contract between samplers and networks. Users' images are in [0, 1], and networks work in [-1, 1].

#include <concepts>
#include <iwmf/core/context.hpp>
#include <iwmf/core/image.hpp>
#include <iwmf/diffusion/schedule.hpp>
#include <optional>

namespace iwmf {

template <class T>
struct Prediction {
  Batch<T> noise;     ///< Epsilon, in the shape of the input.
  Batch<T> variance;  ///< Empty unless learned: -1 chooses DDPM's small variance, and 1 its large one.
};

/// The variance of a DDPM step.
enum class Variance { fixed_small, fixed_large, learned_range };

/// What a network was trained to output.
enum class PredictionType { noise, clean, velocity, score };

/// What a network may say about itself, through an `info()` member.
struct NetworkInfo {
  std::optional<Size> size{};                 ///< If set, purifiers resize images to it and back.
  std::size_t size_multiple = 1;              ///< Otherwise they pad images to a multiple of this, and tile large ones.
  std::size_t channels = 0;                   ///< 0 for any. Purifiers give a grey image to a network of 3 as RGB.
  Variance variance = Variance::fixed_small;  ///< DDPM's default with this network.
  bool clip = false;                          ///< Whether DDPM and DDIM clip the clean estimate by default.
  std::size_t batch_pixels = 16384;           ///< Purifiers put small images in batches of about this many pixels.
};

/// `predict` takes x in [-1, 1] with the noise of `timestep`, and sizes and fills `out`.
template <class N>
concept ScoreNetwork = std::floating_point<typename N::Scalar> &&
    requires(const N& network, const Batch<typename N::Scalar>& x, Prediction<typename N::Scalar>& out,
             Context& context) {
  { network.schedule() } -> std::convertible_to<Schedule>;
  network.predict(x, 0, out, context);
};

template <ScoreNetwork N>
NetworkInfo network_info(const N& network) {
  if constexpr (requires { network.info(); }) {
    const NetworkInfo info = network.info();
    if (info.size_multiple == 0) detail::fail(ErrorKind::bad_model, "the network's size_multiple must be at least 1");
    if (info.size && info.size->height * info.size->width == 0)
      detail::fail(ErrorKind::bad_model, "the network's size must not be empty");
    return info;
  } else {
    return {};
  }
}

/// From [0, 1] to [-1, 1].
template <class T, std::size_t Rank>
xt::xtensor<T, Rank> to_network_range(xt::xtensor<T, Rank> images) {
  detail::change_each(images, [](T value) { return 2 * value - 1; });
  return images;
}

/// From [-1, 1] to [0, 1], clamped.
template <class T, std::size_t Rank>
xt::xtensor<T, Rank> to_image_range(xt::xtensor<T, Rank> values) {
  detail::change_each(values, [](T value) { return detail::clamped_to_unit((value + 1) / 2); });
  return values;
}

/// A small network that was distilled from another, to do in one call what this preset of IWMF-Diff does with that.
enum class Student { balanced, fast };

/// The noise that it takes, in [0, 1] units, in place of both the preset's filter and its noise.
constexpr double student_sigma(Student student) { return student == Student::fast ? 0.06 : 0.07; }

/// Of the networks here, only the built-in one has any.
template <ScoreNetwork N>
std::optional<N> student_of(const N& network, Student student) {
  if constexpr (requires { std::optional<N>(network.student(student)); }) {
    return network.student(student);
  } else {
    return {};
  }
}

namespace detail {

inline void check_network_input(const NetworkInfo& info, const Shape& shape) {
  if (info.channels != 0 && shape[2] != info.channels) {
    fail("the network takes ", info.channels, " channels, but the image has ", shape[2]);
  }
  if (info.size && *info.size != Size{shape[0], shape[1]}) {
    fail("the network takes images of ", info.size->height, " x ", info.size->width, ", but got ", shape[0], " x ",
         shape[1], "; resize them, or load it with any_size");
  }
}

template <class Output, class T>
void check_output_shape(const char* what, const Output& output, const Batch<T>& x) {
  if (!std::equal(output.shape().begin(), output.shape().end(), x.shape().begin(), x.shape().end())) {
    fail(ErrorKind::bad_model, "the network returned ", what, " of shape ", shape_text(output.shape()),
         " for an input of ", shape_text(x.shape()));
  }
}

/// An output of twice the channels holds the variance in their second half.
template <class T>
void split_prediction(Batch<T> output, std::size_t channels, Prediction<T>& out) {
  if (output.shape(3) == channels) {
    out = {std::move(output), {}};
    return;
  }
  out.noise = out.variance = empty_batch<T>(output.shape(0), {output.shape(1), output.shape(2), channels});
  for (std::size_t i = 0; i < out.noise.size(); i += channels) {
    std::copy_n(output.data() + 2 * i, channels, out.noise.data() + i);
    std::copy_n(output.data() + 2 * i + channels, channels, out.variance.data() + i);
  }
}

/// Turns what a network returned for x at timestep t into epsilon, in place.
template <class T>
void convert_to_noise(PredictionType type, const Schedule& schedule, int t, const Batch<T>& x, Batch<T>& output) {
  check_output_shape("a prediction", output, x);
  if (type == PredictionType::noise) return;
  const double signal = std::sqrt(schedule.alpha_bar(t));
  const double noise = std::sqrt(1 - schedule.alpha_bar(t));
  const auto mix = [&](double of_x, double of_output) {
    change_each(output, x,
                [=](double given, double value) { return static_cast<T>(of_x * value + of_output * given); });
  };
  if (type == PredictionType::clean) mix(1 / noise, -signal / noise);
  if (type == PredictionType::velocity) mix(noise, signal);
  if (type == PredictionType::score) mix(0, -noise);
}

/// A deviation in [0, 1] units, as the network sees it.
constexpr double to_network_noise(double sigma) { return 2 * sigma; }

}  // namespace detail
}  // namespace iwmf
