#pragma once
// An array seen as images: which axis is which, and what range its values have.

#include <iomanip>
#include <iwmf/io/image/limits.hpp>
#include <iwmf/io/npy/array.hpp>
#include <optional>

namespace iwmf {

/// The axes of an array: image (n), height, width and channel.
enum class NpyLayout { automatic, hw, hwc, chw, nhw, nhwc, nchw };

struct NpyOptions {
  /// `automatic` takes the axis of at most four items for the channels, and refuses a shape that leaves doubt.
  NpyLayout layout = NpyLayout::automatic;
  /// The values of black and white. Unset, they are 0 and 255 for uint8, and otherwise 0 and 1.
  std::optional<std::array<double, 2>> range{};
  /// `max_pixels` holds for each image.
  ImageLimits limits{.max_file_bytes = std::uint64_t{16} << 30U};
};

namespace io {

/// One letter for each axis, in the order of NpyLayout.
inline constexpr std::array<std::string_view, 7> npy_layout_names{"", "hw", "hwc", "chw", "nhw", "nhwc", "nchw"};

/// Where the images of an array are, and how their values map to [0, 1].
class NpyImages {
 public:
  NpyImages(const NpyHeader& header, const NpyOptions& options) : axes_(axes_of(header.shape, options.layout)) {
    const bool bytes = header.kind == 'u' && header.item_size == 1;
    if (header.kind != 'f' && !bytes) {
      detail::fail("arrays of ", header.type_name(), " are not supported; convert with astype to float32 or uint8");
    }
    if (header.count() == 0) detail::fail("the array is empty: ", detail::shape_text(header.shape));
    locate(header);
    if (extents_[3] > 4) detail::fail("images have 1 to 4 channels, but ", axes_, " gives this array ", extents_[3]);
    check_size({extents_[1], extents_[2]}, options.limits);
    range_ = options.range.value_or(std::array<double, 2>{0, bytes ? 255.0 : 1.0});
    const auto [black, white] = range_;
    if (!detail::is_finite(white - black) || black >= white || (bytes && (black < 0 || white > 255))) {
      detail::fail("NpyOptions::range cannot be ", black, " to ", white, " for an array of ", header.type_name());
    }
  }

  [[nodiscard]] std::size_t count() const { return extents_[0]; }
  [[nodiscard]] Shape shape() const { return {extents_[1], extents_[2], extents_[3]}; }

  /// Gives the images another size, and changes the header to match.
  void resize(NpyHeader& header, Size size) {
    header.shape.at(axes_.find('h')) = size.height;
    header.shape.at(axes_.find('w')) = size.width;
    locate(header);
  }

  /// Refuses now what get() would refuse later.
  void check_values(const NpyArray& array) const {
    for (std::size_t image = 0; image < count(); ++image) {
      for_each_item(image, [&](std::size_t item, std::size_t) { static_cast<void>(value_of(array, item, image)); });
    }
  }

  /// Copies an image to height x width x channel values in [0, 1].
  template <class T>
  void get(const NpyArray& array, std::size_t image, T* values) const {
    for_each_item(image,
                  [&](std::size_t item, std::size_t) { *values++ = static_cast<T>(value_of(array, item, image)); });
  }

  /// Stores the first `channels` channels of an image.
  template <class T>
  void set(NpyArray& array, std::size_t image, const T* values, std::size_t channels) const {
    for_each_item(image, [&](std::size_t item, std::size_t channel) {
      const double value = range_[0] + static_cast<double>(*values++) * (range_[1] - range_[0]);
      if (channel < channels) array.set(item, std::min(value, range_[1]));
    });
  }

 private:
  static std::string_view axes_of(const std::vector<std::size_t>& shape, NpyLayout layout) {
    const std::size_t rank = shape.size();
    const std::string shown = detail::shape_text(shape);
    if (rank < 2 || rank > 4) detail::fail("images have 2 to 4 axes, but the array is ", shown);
    if (layout != NpyLayout::automatic) {
      const std::string_view axes = npy_layout_names.at(static_cast<std::size_t>(layout));
      if (axes.size() != rank) detail::fail("NpyOptions::layout is ", axes, ", but the array is ", shown);
      return axes;
    }
    if (rank == 2) return "hw";
    const bool last = shape[rank - 1] <= 4;
    const bool first = shape[rank - 3] <= 4;
    const bool one_pixel = shape[rank - 3] * shape[rank - 2] * shape[rank - 1] == 1;
    // Two or four planes may be grey images, and the last would pass for alpha, which is not purified.
    const bool maybe_grey = rank == 3 && (shape[0] == 2 || shape[0] == 4);
    if (last && (!first || one_pixel)) return rank == 3 ? "hwc" : "nhwc";
    if (first && !last && !maybe_grey) return rank == 3 ? "chw" : "nchw";
    if (!first && rank == 4) detail::fail("images have 1 to 4 channels, but the array is ", shown);
    detail::fail("the layout of an array of ", shown, " is ambiguous; set NpyOptions::layout to ",
                 rank == 4 ? "nhwc or nchw" : "hwc, chw or nhw (grey images)");
  }

  void locate(const NpyHeader& header) {
    const std::vector<std::size_t> strides = header.strides();
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const std::size_t axis = std::string_view("nhwc").find(axes_[i]);
      extents_[axis] = header.shape[i];
      strides_[axis] = strides[i];
    }
  }

  template <class Visit>
  void for_each_item(std::size_t image, const Visit& visit) const {
    for (std::size_t y = 0; y < extents_[1]; ++y) {
      for (std::size_t x = 0; x < extents_[2]; ++x) {
        const std::size_t pixel = image * strides_[0] + y * strides_[1] + x * strides_[2];
        for (std::size_t c = 0; c < extents_[3]; ++c) visit(pixel + c * strides_[3], c);
      }
    }
  }

  [[nodiscard]] double value_of(const NpyArray& array, std::size_t item, std::size_t image) const {
    const double value = array.get(item);
    if (!detail::within<double>(value, range_[0], range_[1])) refuse(value, image);
    return (value - range_[0]) / (range_[1] - range_[0]);
  }

  [[noreturn]] void refuse(double value, std::size_t image) const {
    const std::string place = axes_.starts_with('n') ? detail::join("image ", image, " of the array") : "the array";
    if (!detail::is_finite(value)) detail::fail(place, " holds ", detail::is_nan(value) ? "NaN" : "an infinite value");
    detail::fail(place, " holds ", std::setprecision(9), value, ", outside [", range_[0], ", ", range_[1],
                 "]; clip it, or set NpyOptions::range to the values of black and white, such as 0,255 or -1,1");
  }

  std::string_view axes_;
  std::array<std::size_t, 4> extents_{1, 1, 1, 1}, strides_{};
  std::array<double, 2> range_{};
};

/// Checks all that the header shows before it reads the data.
inline NpyArray read_npy_array(InputFile& file, const NpyOptions& options) {
  const NpyHeader header = parse_npy_header(file.head(max_npy_header_bytes));
  static_cast<void>(NpyImages(header, options));
  if (file.size() != 0) header.check_length(file.size());
  return NpyArray(file.take_all(options.limits.max_file_bytes));
}

}  // namespace io
}  // namespace iwmf
