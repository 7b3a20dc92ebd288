#pragma once
// The iterative window mean filter (Wang et al., 2024).

#include <cmath>
#include <iwmf/core/fields.hpp>
#include <iwmf/core/purifier.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/filter/window_means.hpp>

namespace iwmf {

/// Whether the channels share their windows' positions, as in the authors' code.
enum class WindowPositions { per_channel, shared };

constexpr std::array<std::string_view, 2> choice_names(WindowPositions /*unused*/) { return {"per-channel", "shared"}; }

namespace detail::fields {

inline constexpr Field lambda{"lambda", "Filter windows for each pixel", 0, 100, "lambda_0"};
inline constexpr Field window{"window", "The side of a filter window", 1, 1024, "s"};
inline constexpr Field positions{"positions", "Whether the channels share their windows"};

}  // namespace detail::fields

struct IwmfSettings {
  double lambda = 0.4;  ///< Windows for each pixel.
  int window = 3;       ///< Its side. It shrinks to fit a smaller image.
  WindowPositions positions = WindowPositions::per_channel;

  static IwmfSettings balanced() { return {}; }
  static IwmfSettings strong() { return {.lambda = 0.6}; }
  static IwmfSettings paper() { return {.lambda = 0.4, .window = 3, .positions = WindowPositions::shared}; }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::lambda, lambda);
    visit(detail::fields::window, window);
    visit(detail::fields::positions, positions);
  }
};

/// The top left pixel of a window.
struct Corner {
  std::size_t row = 0;
  std::size_t column = 0;
};

namespace detail {

inline WindowLayout window_layout(const Shape& shape, int side, WindowPositions positions) {
  const auto [height, width, channels] = shape;
  return {std::min(height, static_cast<std::size_t>(side)),
          std::min(width, static_cast<std::size_t>(side)),
          positions == WindowPositions::shared ? channels : 1,
          channels,
          width * channels,
          element_count(shape) < 100'000};
}

/// The margin keeps a product such as 0.29 * 100 from rounding down to 28.
inline std::size_t window_count(const IwmfSettings& settings, Size size) {
  return static_cast<std::size_t>(settings.lambda * static_cast<double>(size.height * size.width) * (1 + 1e-14));
}

/// Where some rows of some images lie in the whole batch.
struct Band {
  std::size_t whole_height, top = 0, first_image = 0;
};

/// How many rows the windows that a band lacks can reach into it. Their effect travels only through windows that
/// overlap, in the order that they are applied, and fades as it spreads. Past this it is under a float's rounding.
inline std::size_t band_margin(const IwmfSettings& settings) {
  const double side = settings.window;
  return static_cast<std::size_t>(side * (12 + 3 * side * std::sqrt(settings.lambda) + settings.lambda * side));
}

/// Applies those of an image's windows that lie inside the band, to one channel or to those that share its windows.
template <class T, class Stop>
void filter_rows(const IwmfSettings& settings, T* values, const Shape& shape, const Band& band, std::size_t channel,
                 const RandomStream& random, const Stop& stop) {
  const WindowLayout window =
      window_layout({band.whole_height, shape[1], shape[2]}, settings.window, settings.positions);
  const std::size_t count = window_count(settings, {band.whole_height, shape[1]});
  const auto corner = [window, rows = band.whole_height - window.rows + 1, columns = shape[1] - window.columns + 1,
                       top = band.top](std::uint32_t row, std::uint32_t column) {
    return (uniform_below(row, rows) - top) * window.row_stride + uniform_below(column, columns) * window.pixel_stride;
  };
  const std::size_t end = (shape[0] - window.rows + 1) * window.row_stride;  // a corner above the band wraps round
  std::array<std::size_t, 1024> corners;
  for (std::size_t first = 0; first < count && !stop(); first += corners.size()) {
    const std::size_t length = std::min(corners.size(), count - first);
    constexpr std::size_t block = 2 * philox_lanes;
    for (std::size_t at = 0; at < length; at += block) {
      const WordLanes words = random.block_words(static_cast<std::uint32_t>(channel), (first + at) / block);
      for (std::size_t i = 0; i < philox_lanes; ++i) {
        corners[at + 2 * i] = corner(words[0][i], words[1][i]);
        corners[at + 2 * i + 1] = corner(words[2][i], words[3][i]);
      }
    }
    std::size_t inside = shape[0] == band.whole_height ? length : 0;
    for (std::size_t i = inside; i < length; ++i) {
      corners[inside] = corners[i];
      inside += corners[i] < end ? 1 : 0;
    }
    average_windows(values + channel, {corners.data(), inside}, window);
  }
}

/// In place. The options are settled.
template <class T>
void filter_band(const IwmfSettings& settings, Batch<T>& rows, const Band& band, const RunOptions& options) {
  const std::uint64_t stream = substream(options.stream, Branch::windows);
  std::atomic<bool> stopped = false;
  const Shape shape = image_shape(rows);
  const WindowLayout window = window_layout(shape, settings.window, settings.positions);
  const std::size_t passes = shape[2] / window.channels;
  // A small image's channels stay on one thread, or they would fight over its cache lines.
  const std::size_t parts = window.cached ? 1 : passes;
  Team(options.threads).for_each(rows.shape(0) * parts, [&](std::size_t task, std::size_t member) {
    const std::size_t index = task / parts;
    const RandomStream random(*options.seed, options.image_ids[band.first_image + index], stream);
    for (std::size_t channel = task % parts; channel < passes; channel += parts) {
      filter_rows(settings, image_values(rows, index).data(), shape, band, channel, random, [&] {
        if (member == 0 && options.stop && options.stop()) stopped = true;
        return stopped.load();
      });
    }
  });
  if (stopped) throw Stopped();
}

}  // namespace detail

class Iwmf : public detail::PurifierBase<Iwmf> {
 public:
  Iwmf() = default;
  explicit Iwmf(const IwmfSettings& settings) : settings_(checked(settings)) {}

  [[nodiscard]] const IwmfSettings& settings() const { return settings_; }

  /// For each channel.
  [[nodiscard]] std::size_t window_count(Size size) const { return detail::window_count(settings_, size); }

 private:
  friend PurifierBase;

  template <class T>
  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    detail::filter_band(settings_, images, {images.shape(1)}, options);
    return images;
  }

  IwmfSettings settings_;
};

/// The filter with given positions, on every channel of any values. The same corners in reverse give its adjoint.
template <class E>
Image<typename E::value_type> apply_windows(const xt::xexpression<E>& image, int window,
                                            std::span<const Corner> corners) {
  detail::check_range("window", window, detail::fields::window.low, detail::fields::window.high);
  auto result = detail::to_batch<typename E::value_type, 3>(image.derived_cast());
  const Shape shape = detail::image_shape(result);
  const detail::WindowLayout layout = detail::window_layout(shape, window, WindowPositions::shared);
  std::vector<std::size_t> offsets;
  for (const auto [row, column] : corners) {
    if (row > shape[0] - layout.rows || column > shape[1] - layout.columns) {
      detail::fail("the window at row ", row, ", column ", column, " does not fit an image of ",
                   detail::shape_text(shape));
    }
    offsets.push_back(row * layout.row_stride + column * layout.pixel_stride);
  }
  detail::average_windows(result.data(), offsets, layout);
  return detail::only_image(std::move(result));
}

}  // namespace iwmf
