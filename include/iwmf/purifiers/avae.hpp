#pragma once
// A-VAE (Zhou, Liang and Chen, 2020): shrink the image, encode it, and keep the nearest of many decodings.

#include <iwmf/core/fields.hpp>
#include <iwmf/core/purifier.hpp>
#include <iwmf/diffusion/score_network.hpp>
#include <iwmf/purifiers/tiling.hpp>

namespace iwmf {

/// A Gaussian over codes. A model may return its own type with these members, and add a skip connection's features.
template <class T>
struct Encoding {
  std::vector<T> mean, log_variance;
};

/// One code in each row.
template <class T>
using Codes = xt::xtensor<T, 2>;

/// `shape()` is that of a decoded image. `encode` takes a batch of one shrunken image. Pixels are in [-1, 1].
template <class A>
concept Autoencoder = std::floating_point<typename A::Scalar> &&
    requires(const A& model, const Batch<typename A::Scalar>& small, const Codes<typename A::Scalar>& codes,
             Context& context) {
  { model.shape() } -> std::convertible_to<Shape>;
  model.encode(small, context).mean.size();
  model.encode(small, context).log_variance.size();
  { model.decode(codes, model.encode(small, context), context) } -> std::convertible_to<Batch<typename A::Scalar>>;
};

struct AvaeSettings {
  int candidates = 16;  ///< Codes that are drawn and decoded.
  int shrink = 4;       ///< The encoder sees the means of blocks of this side.

  static AvaeSettings balanced() { return {}; }
  static AvaeSettings strong() { return paper(); }
  static AvaeSettings paper() { return {.candidates = 128, .shrink = 4}; }

  /// `shrink` is not listed, since it comes with the model.
  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(Field{"candidates", "Decodings, of which A-VAE keeps the nearest", 1, 10'000'000}, candidates);
  }
};

template <Autoencoder A>
class Avae : public detail::PurifierBase<Avae<A>, typename A::Scalar> {
  using T = typename A::Scalar;

 public:
  explicit Avae(const A& model, const AvaeSettings& settings = {})
      : model_(model), settings_(checked(settings)), shape_(model.shape()) {
    detail::check_range("shrink", settings.shrink, 1, 1024);
    if (detail::element_count(shape_) == 0 || shape_[0] % block() != 0 || shape_[1] % block() != 0) {
      detail::fail(ErrorKind::bad_setting, "a shrink of ", block(), " does not divide the model's images of ",
                   detail::shape_text(shape_));
    }
  }

  [[nodiscard]] const AvaeSettings& settings() const { return settings_; }

  /// Those of the decoder.
  [[nodiscard]] std::size_t network_calls(Size /*size*/) const {
    return static_cast<std::size_t>(settings_.candidates);
  }

 private:
  friend detail::PurifierBase<Avae, T>;
  static constexpr std::size_t decoded_together = 4;

  [[nodiscard]] std::size_t block() const { return static_cast<std::size_t>(settings_.shrink); }

  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    const auto tiling = detail::Tiling::one_by_one(shape_, detail::image_size(images));
    return tiling.apply(std::move(images), options, network_calls({}), [&](Batch<T> image, detail::Run& run) {
      return to_image_range(nearest_decoding(to_network_range(std::move(image)), run));
    });
  }

  [[nodiscard]] Batch<T> nearest_decoding(const Batch<T>& x, detail::Run& run) const {
    constexpr detail::ResamplingFilter box{0.5, [](double /*distance*/) { return 1.0; }};
    const Batch<T> block_means = detail::resize_batch(x, {shape_[0] / block(), shape_[1] / block()}, 1, box);
    const auto encoding = model_.encode(block_means, run.context());
    Batch<T> nearest = x;
    double least = std::numeric_limits<double>::max();
    for (std::size_t first = 0, total = network_calls({}); first < total; first += decoded_together) {
      const std::size_t count = std::min(decoded_together, total - first);
      const Batch<T> decoded = model_.decode(draw_codes(encoding, first, count, run), encoding, run.context());
      check_decoded(decoded, count);
      for (std::size_t i = 0; i < count; ++i) {
        const std::span candidate = detail::image_values(decoded, i);
        const double distance = std::transform_reduce(candidate.begin(), candidate.end(), x.data(), 0.0, std::plus(),
                                                      [](double a, double b) { return (a - b) * (a - b); });
        if (distance < least) std::copy(candidate.begin(), candidate.end(), nearest.data());
        least = std::min(least, distance);
      }
      run.count_calls(count);
    }
    return nearest;
  }

  /// The k-th candidate's noise is that of step k.
  static Codes<T> draw_codes(const auto& encoding, std::size_t first, std::size_t count, const detail::Run& run) {
    const std::size_t length = encoding.mean.size();
    if (length == 0 || encoding.log_variance.size() != length) {
      detail::fail(ErrorKind::bad_model, "the encoder returned ", length, " means and ", encoding.log_variance.size(),
                   " log-variances");
    }
    auto codes = Codes<T>::from_shape({count, length});
    auto noise = detail::empty_batch<T>(1, {1, length, 1});
    for (std::size_t i = 0; i < count; ++i) {
      run.draw(noise, first + i);
      for (std::size_t j = 0; j < length; ++j) {
        codes(i, j) = encoding.mean[j] + std::exp(encoding.log_variance[j] / 2) * noise.data()[j];
      }
    }
    return codes;
  }

  void check_decoded(const Batch<T>& decoded, std::size_t count) const {
    if (decoded.shape(0) != count || detail::image_shape(decoded) != shape_) {
      detail::fail(ErrorKind::bad_model, "the decoder returned ", detail::shape_text(decoded.shape()), " for ", count,
                   " images of ", detail::shape_text(shape_));
    }
    if (!detail::all_finite(decoded)) detail::fail(ErrorKind::bad_model, "the decoder returned a NaN or an infinity");
  }

  A model_;
  AvaeSettings settings_;
  Shape shape_;
};

}  // namespace iwmf
