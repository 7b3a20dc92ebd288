#pragma once
// A purifier removes a perturbation only near the scale that it works at, while a model looks at a shrunken picture.
// So each level of an image's pyramid is purified, and the result takes each band of detail from its own level.
// Purifying one level's result again at the next would double the damage to a clean image.

#include <iwmf/core/fields.hpp>
#include <iwmf/core/purifier.hpp>
#include <iwmf/core/resize.hpp>

namespace iwmf {

/// The sizes at which an image is purified, the finest first, under the settings `size` and `multiscale`.
/// The steps down to a shorter side of 224 are equal, and each is about a halving.
inline std::vector<Size> scales_for(Size image, std::optional<int> size, bool multiscale) {
  const auto height = static_cast<double>(image.height), width = static_cast<double>(image.width);
  const double ratio = std::max(1.0, std::min(height, width) / size.value_or(224));
  const auto shrunk = [&](double by) {
    return Size{static_cast<std::size_t>(std::lround(height / by)), static_cast<std::size_t>(std::lround(width / by))};
  };
  if (size) return {shrunk(ratio)};
  std::vector scales{image};
  const double steps = multiscale ? std::round(std::log2(ratio)) : 0;
  for (int step = 1; step <= steps; ++step) scales.push_back(shrunk(std::pow(ratio, step / steps)));
  return scales;
}

namespace detail {

template <class Settings, class Visit>
void visit_scale_fields(Settings& settings, const Visit& visit) {
  visit(Field{"size", "The shorter side that your model shrinks images to: purifies at that scale alone", 1, 100'000},
        settings.size);
  constexpr Field multiscale{"multiscale", "Whether to purify at every scale from the image's own down to 224"};
  visit(multiscale.only_if({!settings.size, "size"}), settings.multiscale);
}

/// Enlarging a correction and shrinking it again blurs it by about [1 4 1] / 6, which would leave most of a fine
/// perturbation in the model's view. This is that blur's inverse, (sqrt(3) - 2)^distance, cut short.
inline constexpr ResamplingFilter inverse_blur{3.5, [](double distance) { return std::pow(-0.268, distance); }};

/// Corrects the images so that, shrunk, they give `coarse`. Their finer detail stays.
template <class T>
void carry_up(Batch<T> coarse, Batch<T>& images, std::size_t threads) {
  shrink_into(images, coarse, bilinear, threads, combining([](T wanted, T now) { return wanted - now; }));
  const auto corrected = [](T value, T change) { return clamped_to_unit(value + change); };
  const Resampling2d<T> sharpen(image_shape(coarse), image_size(coarse), inverse_blur);
  enlarge_into(coarse, images, bilinear, threads, combining(corrected), &sharpen);
}

/// Holds the settings, and runs Derived::purify_at_scale(batch, options) at each scale.
/// Derived::network_calls_at(size) is the cost of one.
template <class Derived, class Settings, class Scalar = void>
class MultiscalePurifier : public PurifierBase<MultiscalePurifier<Derived, Settings, Scalar>, Scalar> {
 public:
  [[nodiscard]] const Settings& settings() const { return settings_; }

  [[nodiscard]] std::vector<Size> scales(Size size) const {
    return scales_for(size, settings_.size, settings_.multiscale && !fixed_size_);
  }

  [[nodiscard]] std::size_t network_calls(Size size) const {
    std::size_t calls = 0;
    for (const Size scale : scales(size)) calls += self().network_calls_at(scale);
    return calls;
  }

 protected:
  /// A network of a fixed size sees every scale as the same picture, so it gets one.
  explicit MultiscalePurifier(const Settings& settings, bool fixed_size = false)
      : settings_(checked(settings)), fixed_size_(fixed_size) {}

 private:
  friend PurifierBase<MultiscalePurifier, Scalar>;

  [[nodiscard]] const Derived& self() const { return static_cast<const Derived&>(*this); }

  template <class T>
  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    const Size size = image_size(images);
    const std::vector<Size> sizes = scales(size);
    if (options.single_scale || sizes.back() == size) return self().purify_at_scale(std::move(images), options);
    CallInParts call(options, images.shape(0) * network_calls(size));
    return purify_from(0, sizes, std::move(images), call, options.threads);
  }

  /// At the scales from `level` on. The images are of that level's size, unless `size` has left their own out.
  template <class T>
  Batch<T> purify_from(std::size_t level, const std::vector<Size>& sizes, Batch<T> images, CallInParts& call,
                       std::size_t threads) const {
    const bool own = image_size(images) == sizes[level];
    std::optional<Batch<T>> coarse;
    if (const std::size_t next = own ? level + 1 : level; next < sizes.size()) {
      Batch<T> small = resize_batch(images, sizes[next], threads);
      change_each(small, [](T value) { return clamped_to_unit(value); });  // against rounding
      coarse = purify_from(next, sizes, std::move(small), call, threads);
    }
    if (own) images = self().purify_at_scale(std::move(images), call.part(Branch::scale, level));
    if (coarse) carry_up(std::move(*coarse), images, threads);
    return images;
  }

  Settings settings_;
  bool fixed_size_;
};

}  // namespace detail
}  // namespace iwmf
