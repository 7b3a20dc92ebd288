#pragma once

#include <iwmf/core/compiled.hpp>
#include <iwmf/core/team.hpp>
#include <iwmf/networks/folding.hpp>
#include <iwmf/networks/precision.hpp>
#include <iwmf/networks/unet_model.hpp>
#include <memory>

namespace iwmf {

struct UnetOptions {
  std::optional<InstructionSet> instruction_set{};  ///< By default the fastest that the processor has.
  std::size_t threads = 0;                          ///< For packing the weights; 0 for all the CPUs.
  std::optional<Size> size{};                       ///< Fixes the input size, in place of the config's sample_size.
  bool any_size = false;                            ///< Runs at each image's own size, whatever the config says.
  Precision precision = Precision::float32;         ///< int16 is faster, and less exact: see docs/speed.md.
};

namespace detail {

/// Runs the model on a batch, given the timestep's features, and returns all its output channels.
using UnetForward = std::function<Batch<float>(const Batch<float>&, const std::vector<float>&, Context&)>;

inline void check_native_precision(Precision precision) {
  if (precision == Precision::float32 || precision == Precision::int16) return;
  fail(ErrorKind::bad_setting, "the precision ", name_of(precision),
       " is for LibTorch; the native kernels have float32 and int16");
}

inline UnetConfig with_options(UnetConfig config, const UnetOptions& options) {
  if (options.size && options.any_size) fail(ErrorKind::bad_setting, "a network cannot have both a size and any_size");
  if (options.size || options.any_size) config.sample_size = options.size;
  check_config(config);
  return config;
}

}  // namespace detail

/// A diffusers UNet2DModel, from builtin_network() or load_unet(). Copies share the weights.
class Unet {
 public:
  using Scalar = float;

  Unet(detail::UnetConfig config, detail::UnetForward forward)
      : shared_(std::make_shared<const Shared>(Shared{std::move(config), std::move(forward)})) {}

  /// Runs the network that `get()` returns, which is first asked for at the first call.
  static Unet deferred(detail::UnetConfig config, Unet& (*get)()) {
    return {std::move(config), [get](const Batch<float>& x, const std::vector<float>& time, Context& context) {
              return get().shared_->forward(x, time, context);
            }};
  }

  [[nodiscard]] const Schedule& schedule() const { return shared_->config.schedule; }

  [[nodiscard]] NetworkInfo info() const {
    const detail::UnetConfig& config = shared_->config;
    const bool learned = config.out_channels != config.in_channels;
    return {.size = config.sample_size,
            .size_multiple = config.stride(),
            .channels = config.in_channels,
            .variance = learned ? Variance::learned_range : config.variance,
            .clip = config.clip,
            .batch_pixels = config.batch_pixels};
  }

  [[nodiscard]] std::optional<Unet> student(Student which) const {
    return make_student_ ? std::optional(make_student_(which)) : std::nullopt;
  }

  [[nodiscard]] Unet with_students(std::function<Unet(Student)> make) const {
    Unet teacher = *this;
    teacher.make_student_ = std::move(make);
    return teacher;
  }

  void predict(const Batch<float>& x, int timestep, Prediction<float>& out, Context& context) const {
    const detail::UnetConfig& config = shared_->config;
    check_input(x);
    schedule().check_timestep(timestep);
    const std::vector<float> time = detail::timestep_features(config, timestep);
    Batch<float> output = config.centre_input ? forward(to_network_range(x), time, context) : forward(x, time, context);
    detail::split_prediction(std::move(output), config.in_channels, out);
    detail::convert_to_noise(config.prediction, config.schedule, timestep, x, out.noise);
    if (const double sigma = schedule().sigma(timestep); sigma < config.full_noise) {
      detail::scale(out.noise, static_cast<float>(sigma / config.full_noise));
    }
  }

 private:
  struct Shared {
    detail::UnetConfig config;
    detail::UnetForward forward;
  };

  Batch<float> forward(const Batch<float>& x, const std::vector<float>& time, Context& context) const {
    const std::size_t patch = shared_->config.patch;
    if (patch == 1) return shared_->forward(x, time, context);
    const std::size_t threads = context.threads();
    return detail::unfolded(shared_->forward(detail::folded(x, patch, threads), time, context), patch, threads);
  }

  void check_input(const Batch<float>& x) const {
    const NetworkInfo network = info();
    detail::check_network_input(network, detail::image_shape(x));
    if (x.size() == 0 || x.shape(1) % network.size_multiple != 0 || x.shape(2) % network.size_multiple != 0) {
      detail::fail("the network takes sides that are multiples of ", network.size_multiple, ", but got a batch of ",
                   detail::shape_text(x.shape()), "; samplers and purifiers pad for you");
    }
  }

  std::shared_ptr<const Shared> shared_;
  std::function<Unet(Student)> make_student_;
};

namespace detail {

IWMF_DETAIL_HEAVY Unet make_cpu_unet(const UnetConfig& stored, const WeightReader& reader, const UnetOptions& options);

/// For a small network: in float32, and packed on one thread. A program that needs no other compiles no int16 kernel.
IWMF_DETAIL_HEAVY Unet make_usual_cpu_unet(const UnetConfig& config, const WeightReader& reader);

}  // namespace detail
}  // namespace iwmf

#ifndef IWMF_COMPILED
#include <iwmf/networks/cpu_unet.hpp>
#endif
