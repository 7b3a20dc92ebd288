#pragma once
// Ways to make a ScoreNetwork from what you have.

#include <functional>
#include <iwmf/diffusion/score_network.hpp>
#include <memory>

namespace iwmf {

/// Any network of one scalar type, chosen at run time. Copies share it.
template <std::floating_point T = float>
class AnyNetwork {
 public:
  using Scalar = T;

  template <class N>
  requires(!std::same_as<N, AnyNetwork> && ScoreNetwork<N> && std::same_as<typename N::Scalar, T>) AnyNetwork(N network)
      : schedule_(network.schedule()), info_(network_info(network)) {
    predict_ = [shared = std::make_shared<const N>(std::move(network))](const Batch<T>& x, int timestep,
                                                                        Prediction<T>& out, Context& context) {
      shared->predict(x, timestep, out, context);
    };
  }

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  [[nodiscard]] const NetworkInfo& info() const { return info_; }
  void predict(const Batch<T>& x, int timestep, Prediction<T>& out, Context& context) const {
    predict_(x, timestep, out, context);
  }

 private:
  Schedule schedule_;
  NetworkInfo info_;
  std::function<void(const Batch<T>&, int, Prediction<T>&, Context&)> predict_;
};

template <ScoreNetwork N>
AnyNetwork(N) -> AnyNetwork<typename N::Scalar>;

/// Wraps a network whose `out.noise` really holds the clean image, the velocity or the score.
template <ScoreNetwork N>
class ConvertedNetwork {
 public:
  using Scalar = typename N::Scalar;

  ConvertedNetwork(N network, PredictionType type) : network_(std::move(network)), type_(type) {}

  [[nodiscard]] Schedule schedule() const { return network_.schedule(); }
  [[nodiscard]] NetworkInfo info() const { return network_info(network_); }
  void predict(const Batch<Scalar>& x, int timestep, Prediction<Scalar>& out, Context& context) const {
    network_.predict(x, timestep, out, context);
    detail::convert_to_noise(type_, schedule(), timestep, x, out.noise);
  }

 private:
  N network_;
  PredictionType type_;
};

struct NetworkSettings {
  Schedule schedule{};
  PredictionType prediction = PredictionType::noise;
  NetworkInfo info{};
};

namespace detail {

template <class T, class Function>
struct FunctionNetwork {
  using Scalar = T;
  Function function;
  NetworkSettings settings;

  [[nodiscard]] const Schedule& schedule() const { return settings.schedule; }
  [[nodiscard]] const NetworkInfo& info() const { return settings.info; }

  void predict(const Batch<T>& x, int timestep, Prediction<T>& out, Context& /*context*/) const {
    auto&& result = function(x, timestep);
    if constexpr (std::same_as<std::remove_cvref_t<decltype(result)>, Prediction<T>>) {
      out = std::forward<decltype(result)>(result);
    } else {
      check_output_shape("a prediction", result, x);
      out = {to_batch<T, 4>(result), {}};
    }
    convert_to_noise(settings.prediction, settings.schedule, timestep, x, out.noise);
  }
};

}  // namespace detail

/// A network from `function(const Batch<T>& x, int timestep)`, which returns an xtensor expression or a Prediction.
template <std::floating_point T = float, class Function>
AnyNetwork<T> make_network(Function function, NetworkSettings settings = {}) {
  return detail::FunctionNetwork<T, Function>{std::move(function), std::move(settings)};
}

}  // namespace iwmf
