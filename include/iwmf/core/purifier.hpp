#pragma once
// What every purifier looks like from outside.

#include <iwmf/core/image.hpp>
#include <iwmf/core/run_options.hpp>

namespace iwmf {

/// Both calls return the shape that they were given, in [0, 1].
template <class P>
concept Purifier = requires(const P& purifier, const Image<float>& image, const Batch<float>& batch,
                            const RunOptions& options) {
  purifier(image, options).shape();
  purifier.batch(batch, options).shape();
};

/// How often a purifier calls its network for one image of this size; 0 if it does not say.
template <Purifier P>
std::size_t network_calls(const P& purifier, Size size) {
  if constexpr (requires { purifier.network_calls(size); }) {
    return purifier.network_calls(size);
  } else {
    return 0;
  }
}

/// The sizes at which a purifier works on an image of this size, the finest first.
template <Purifier P>
std::vector<Size> scales(const P& purifier, Size size) {
  if constexpr (requires { purifier.scales(size); }) {
    return purifier.scales(size);
  } else {
    return {size};
  }
}

namespace detail {

/// Copies the channels that both batches have.
template <class T>
void copy_common_channels(const Batch<T>& from, Batch<T>& to) {
  const std::size_t channels = std::min(from.shape(3), to.shape(3));
  for (std::size_t pixel = 0, pixels = from.size() / from.shape(3); pixel < pixels; ++pixel) {
    std::copy_n(from.data() + pixel * from.shape(3), channels, to.data() + pixel * to.shape(3));
  }
}

/// Runs a purifier, perhaps a user's, as a part of another.
template <Purifier P, class Images, class T = typename std::remove_cvref_t<Images>::value_type>
Batch<T> run_stage(const P& purifier, Images&& images, const RunOptions& options) {
  const auto shape = images.shape();
  auto result = purifier.batch(std::forward<Images>(images), options);
  if (!std::equal(result.shape().begin(), result.shape().end(), shape.begin(), shape.end())) {
    fail(ErrorKind::bad_model, "a purifier returned ", shape_text(result.shape()), " for a batch of ",
         shape_text(shape));
  }
  if constexpr (std::same_as<decltype(result), Batch<T>>) {
    return result;
  } else {
    return to_batch<T, 4>(result);
  }
}

/// Checks the input, settles the options and sets alpha aside. Derived::purify(batch, options) does the rest.
/// It computes in `Scalar`, or in the input's own type if that is void.
template <class Derived, class Scalar = void>
class PurifierBase {
  template <class E, class Value = typename E::value_type>
  using ScalarFor =
      std::conditional_t<std::is_void_v<Scalar>, std::conditional_t<std::floating_point<Value>, Value, float>, Scalar>;

 public:
  template <class E>
  Image<ScalarFor<E>> operator()(const xt::xexpression<E>& image, const RunOptions& options = {}) const {
    return only_image(run(to_batch<ScalarFor<E>, 3>(image.derived_cast()), options));
  }

  template <class E>
  [[nodiscard]] Batch<ScalarFor<E>> batch(const xt::xexpression<E>& images, const RunOptions& options = {}) const {
    return run(to_batch<ScalarFor<E>, 4>(images.derived_cast()), options);
  }

  /// An image or a batch that is moved in is not copied.
  template <std::floating_point T>
  requires std::same_as<T, ScalarFor<Image<T>>> Image<T>
  operator()(Image<T>&& image, const RunOptions& options = {}) const {
    check_not_empty(image.shape());
    return only_image(run(batch_of_one(std::move(image)), options));
  }

  template <std::floating_point T>
  requires std::same_as<T, ScalarFor<Batch<T>>>
  [[nodiscard]] Batch<T> batch(Batch<T>&& images, const RunOptions& options = {}) const {
    check_not_empty(images.shape());
    return run(std::move(images), options);
  }

 private:
  template <class T>
  [[nodiscard]] Batch<T> run(Batch<T> images, const RunOptions& given) const {
    check_pixels(images);
    const RunOptions options = settled(given, images.shape(0));
    if (images.shape(0) == 0) return images;
    const auto& self = static_cast<const Derived&>(*this);
    const auto [height, width, channels] = image_shape(images);
    if (colour_channels(channels) == channels) return self.purify(std::move(images), options);

    auto colour = empty_batch<T>(images.shape(0), {height, width, colour_channels(channels)});
    copy_common_channels(images, colour);
    copy_common_channels(self.purify(std::move(colour), options), images);
    return images;
  }
};

}  // namespace detail
}  // namespace iwmf
