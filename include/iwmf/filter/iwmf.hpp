#pragma once
// The iterative window mean filter (Wang et al., 2024).

#include <iwmf/core/multiscale.hpp>
#include <iwmf/filter/bands.hpp>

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
  std::optional<int> size{};  ///< The shorter side at which your model looks. If set, that is the only scale.
  bool multiscale = true;     ///< Else, whether to cover every scale down to 224, or only the image's own.

  static IwmfSettings balanced() { return {}; }
  static IwmfSettings strong() { return {.lambda = 0.6}; }
  static IwmfSettings paper() {
    return {.lambda = 0.4, .window = 3, .positions = WindowPositions::shared, .multiscale = false};
  }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(detail::fields::lambda, lambda);
    visit(detail::fields::window, window);
    visit(detail::fields::positions, positions);
    detail::visit_scale_fields(*this, visit);
  }
};

namespace detail {

/// The margin keeps a product such as 0.29 * 100 from rounding down to 28.
inline std::size_t window_count(const IwmfSettings& settings, Size size) {
  return static_cast<std::size_t>(settings.lambda * static_cast<double>(size.height * size.width) * (1 + 1e-14));
}

/// The paper's algorithm, in place, on whole images or on a band of their rows.
template <class T>
void filter_band(const IwmfSettings& settings, Batch<T>& rows, const Band& band, const RunOptions& options) {
  const WindowLayout window =
      window_layout(image_shape(rows), settings.window, settings.positions == WindowPositions::shared);
  // 1. Each channel gets lambda x height x width windows.
  const std::size_t count = window_count(settings, {band.whole_height, rows.shape(2)});
  for_each_channel(rows, band, window, options, [&](T* channel, RandomWindows& windows, const auto& stopped) {
    for (std::size_t done = 0; done < count && !stopped(); done += RandomWindows::at_once) {
      // 2. Each window lies at a uniformly random position.
      const std::span<const std::size_t> corners = windows.draw(done, count);
      // 3. Its pixels are replaced by their mean, one window after another, so that later ones blur earlier means.
      average_windows(channel, corners, window);
    }
  });
}

}  // namespace detail

class Iwmf : public detail::MultiscalePurifier<Iwmf, IwmfSettings> {
 public:
  Iwmf() : Iwmf(IwmfSettings{}) {}
  explicit Iwmf(const IwmfSettings& settings) : MultiscalePurifier(settings) {}

  /// For each channel, at one scale.
  [[nodiscard]] std::size_t window_count(Size size) const { return detail::window_count(settings(), size); }

 private:
  friend MultiscalePurifier;

  [[nodiscard]] static std::size_t network_calls_at(Size /*size*/) { return 0; }

  template <class T>
  [[nodiscard]] Batch<T> purify_at_scale(Batch<T> images, const RunOptions& options) const {
    detail::filter_band(settings(), images, {{options.stream}, images.shape(1)}, options);
    return images;
  }
};

/// The top left pixel of a window.
struct Corner {
  std::size_t row = 0;
  std::size_t column = 0;
};

/// The filter with given positions, on every channel of any values. The same corners in reverse give its adjoint.
template <class E>
Image<typename E::value_type> apply_windows(const xt::xexpression<E>& image, int window,
                                            std::span<const Corner> corners) {
  detail::check_range("window", window, detail::fields::window.low, detail::fields::window.high);
  auto result = detail::to_batch<typename E::value_type, 3>(image.derived_cast());
  const Shape shape = detail::image_shape(result);
  const detail::WindowLayout layout = detail::window_layout(shape, window, true);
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
