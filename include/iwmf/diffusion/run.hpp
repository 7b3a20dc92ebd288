#pragma once
// What a sampler needs from the call that it serves: noise, and checked, counted calls of the network.

#include <iwmf/core/run_options.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/diffusion/score_network.hpp>

namespace iwmf::detail {

/// Where a sampler's batch lies within the call's images, so that noise does not depend on how they were cut up.
struct Placement {
  std::size_t first_image = 0, top = 0, left = 0;
  std::size_t whole_width = 0;  ///< 0 for the batch's own.
};

/// Crops a batch, or grows it by mirroring at the bottom and on the right.
template <class T>
Batch<T> mirrored_to(const Batch<T>& batch, Size size) {
  const auto [height, width, channels] = image_shape(batch);
  const auto mirror = [](std::size_t i, std::size_t length) {
    return i < length ? i : std::min(i % (2 * length), 2 * length - 1 - i % (2 * length));
  };
  auto result = empty_batch<T>(batch.shape(0), {size.height, size.width, channels});
  T* to = result.data();
  for (std::size_t row = 0; row < batch.shape(0) * size.height; ++row) {
    const T* from = batch.data() + (row / size.height * height + mirror(row % size.height, height)) * width * channels;
    to = std::copy_n(from, std::min(width, size.width) * channels, to);
    for (std::size_t x = width; x < size.width; ++x) to = std::copy_n(from + mirror(x, width) * channels, channels, to);
  }
  return result;
}

class Run {
 public:
  Placement placement;
  /// One for each sample in the batch, which holds all the images of the first sample, then those of the next.
  std::vector<std::uint64_t> streams;

  /// `calls` is the total that progress counts up to.
  Run(const RunOptions& options, std::size_t images, std::size_t calls)
      : streams{options.stream},
        options_(settled(options, images)),
        context_(options_.threads, options_.stop, options_.scratch),
        progress_{0, calls} {}

  [[nodiscard]] bool has_given_noise() const { return static_cast<bool>(options_.noise); }

  /// For a light loop over this many values.
  [[nodiscard]] std::size_t threads_for(std::size_t values) const {
    return LightLoop{options_.threads, values}.useful_threads();
  }

  /// Overwrites `z` with the standard normal draw of a step.
  template <class T>
  void draw(Batch<T>& z, std::size_t step) const {
    for_each_row(z, [&](std::span<T> row, NoiseAddress address) { draw_row(row, address, step); });
  }

  /// Noise that is not a sampler's own comes from a branch of each stream.
  template <class T>
  void add_noise(Batch<T>& x, std::size_t step, double deviation, std::optional<Branch> branch = {}) const {
    if (deviation == 0) return;
    for_each_row(x, [&, scale = static_cast<T>(deviation)](std::span<T> row, NoiseAddress address) {
      if (branch) address.stream = substream(address.stream, *branch);
      std::vector<T> z(row.size());
      draw_row<T>(z, address, step);
      change_each(row, z, [scale](T value, T noise) { return value + scale * noise; });
    });
  }

  /// Takes any size that the network does not rule out, padding to its multiple.
  template <ScoreNetwork N, class T = typename N::Scalar>
  void predict(const N& network, const Batch<T>& x, int timestep, Prediction<T>& out) {
    context_.check_stop();
    const NetworkInfo info = network_info(network);
    check_network_input(info, image_shape(x));
    const Size size = image_size(x);
    const Size padded{round_up(size.height, info.size_multiple), round_up(size.width, info.size_multiple)};
    if (padded == size) {
      checked_predict(network, x, timestep, out);
    } else {
      checked_predict(network, mirrored_to(x, padded), timestep, out);
      out.noise = mirrored_to(out.noise, size);
      if (out.variance.size() != 0) out.variance = mirrored_to(out.variance, size);
    }
    count_calls(x.shape(0));
  }

  /// For a model that is no score network. Throws if the caller has asked to stop.
  Context& context() {
    context_.check_stop();
    return context_;
  }

  /// Samples that shared a call are reported, and can be stopped, as if they had not.
  void count_calls(std::size_t calls) {
    for (std::size_t sample = 0; sample < streams.size(); ++sample) {
      if (sample > 0) context_.check_stop();
      progress_.done += calls / streams.size();
      if (options_.on_step) options_.on_step(progress_);
    }
  }

 private:
  template <class N, class T>
  void checked_predict(const N& network, const Batch<T>& x, int timestep, Prediction<T>& out) {
    network.predict(x, timestep, out, context_);
    check_output_shape("a prediction", out.noise, x);
    if (out.variance.size() != 0) check_output_shape("a variance", out.variance, x);
    if (!all_finite(out.noise) || !all_finite(out.variance)) {
      fail(ErrorKind::bad_model, "the network returned a NaN or an infinity at timestep ", timestep);
    }
  }

  template <class T, class Visit>
  void for_each_row(Batch<T>& batch, const Visit& visit) const {
    const std::size_t images = batch.shape(0) / streams.size();
    const std::size_t height = batch.shape(1);
    const std::size_t channels = batch.shape(3);
    const std::size_t length = batch.shape(2) * channels;
    const std::size_t whole_width = placement.whole_width != 0 ? placement.whole_width : batch.shape(2);
    LightLoop{has_given_noise() ? 1 : options_.threads, batch.size()}.for_each(
        batch.shape(0) * height, [&](std::size_t row) {
          const std::size_t pixel = (placement.top + row % height) * whole_width + placement.left;
          const std::uint64_t id = options_.image_ids[placement.first_image + row / height % images];
          visit(std::span(batch.data() + row * length, length),
                NoiseAddress{id, streams[row / height / images], 0, pixel * channels});
        });
  }

  template <class T>
  void draw_row(std::span<T> row, NoiseAddress address, std::size_t step) const {
    address.step = static_cast<std::uint32_t>(step);
    if (!has_given_noise()) {
      return RandomStream(*options_.seed, address.image_id, address.stream)
          .normals(address.step, address.position, row);
    }
    for (T& value : row) {
      value = static_cast<T>(options_.noise(address));
      ++address.position;
    }
  }

  RunOptions options_;
  Context context_;
  Progress progress_;
};

}  // namespace iwmf::detail
