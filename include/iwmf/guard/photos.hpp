#pragma once
// The images of a guard's call, and their way to the model's size.

#include <functional>
#include <iwmf/core/resize.hpp>
#include <optional>

namespace iwmf {

/// Images of any sizes, fetched a few at a time. Like a span, it does not own a batch or a vector that it is given.
class Photos {
 public:
  /// `get(index)` runs on the calling thread, and may read a file.
  Photos(std::size_t count, std::function<Image<float>(std::size_t)> get) : count_(count), get_(std::move(get)) {}

  Photos(const std::vector<Image<float>>& images)
      : Photos(images.size(), [&images](std::size_t index) { return images[index]; }) {}

  template <std::same_as<Batch<float>> B>
  Photos(const B& batch)
      : Photos(batch.shape(0), [&batch](std::size_t index) {
          auto image = Image<float>::from_shape(detail::image_shape(batch));
          std::copy_n(detail::image_values(batch, index).data(), image.size(), image.data());
          return image;
        }) {}

  [[nodiscard]] std::size_t size() const { return count_; }
  Image<float> operator[](std::size_t index) const { return get_(index); }

 private:
  std::size_t count_;
  std::function<Image<float>(std::size_t)> get_;
};

namespace detail::guard {

constexpr std::size_t max_side = 4096;

inline void check_size(Size size) {
  if (std::min(size.height, size.width) < 1 || std::max(size.height, size.width) > max_side) {
    fail(ErrorKind::bad_setting, "the model's size must have sides from 1 to ", max_side, ", but is ", size.height,
         " x ", size.width);
  }
}

inline Photos one_photo(const Image<float>& image) {
  return {1, [&image](std::size_t /*index*/) { return image; }};
}

inline Size size_of(const Image<float>& image) { return {image.shape(0), image.shape(1)}; }

/// How many go to the model in one call.
inline std::size_t photos_together(Size size) {
  return std::clamp<std::size_t>(250'000 / (size.height * size.width), 1, 64);
}

/// Before any resizing, which could hide a value that is out of range.
inline Image<float> checked_photo(const Photos& photos, std::size_t index) {
  Image<float> image = photos[index];
  try {
    if (image.shape(2) > 4) fail("an image must have 1 to 4 channels, but is ", shape_text(image.shape()));
    check_not_empty(image.shape());
    Batch<float> batch = batch_of_one(std::move(image));
    check_pixels(batch);
    return only_image(std::move(batch));
  } catch (const Error& error) {
    fail(photos.size() > 1 ? join("image ", index, ": ") : "", error.what());
  }
}

/// Makes it RGB of the batch's size: grey is repeated, and alpha dropped.
inline void put_photo(const Image<float>& photo, Batch<float>& batch, std::size_t index) {
  if (size_of(photo) != image_size(batch)) return put_photo(resize(photo, image_size(batch)), batch, index);
  const std::size_t channels = photo.shape(2), step = channels < 3 ? 0 : 1;
  float* to = image_values(batch, index).data();
  for (const float *pixel = photo.data(), *end = pixel + photo.size(); pixel != end; pixel += channels) {
    for (std::size_t c = 0; c < 3; ++c) *to++ = pixel[c * step];
  }
}

/// A bad image is named by its place in its own list.
inline Photos one_after_another(const Photos& first, const Photos& second) {
  return {first.size() + second.size(), [&first, &second](std::size_t i) {
            return i < first.size() ? checked_photo(first, i) : checked_photo(second, i - first.size());
          }};
}

inline void check_names(const Photos& photos, const std::vector<std::string>& people) {
  if (people.size() == photos.size()) return;
  fail("got ", people.size(), " names for ", photos.size(), " photos: give one for each photo");
}

/// The size that the photos share.
inline Size common_size(const Photos& photos) {
  std::optional<Size> size;
  for (std::size_t i = 0; i < photos.size(); ++i) {
    const Size own = size_of(checked_photo(photos, i));
    if (size && own != *size) {
      fail("the images are of ", size->height, " x ", size->width, " and of ", own.height, " x ", own.width,
           ": resize them to what the model takes, or calibrate with that size");
    }
    size = own;
  }
  return size.value_or(Size{1, 1});
}

}  // namespace detail::guard
}  // namespace iwmf
