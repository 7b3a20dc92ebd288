#pragma once
// Ways to make a ScoreNetwork from what you have.

#include <functional>
#include <iwmf/diffusion/score_network.hpp>
#include <memory>

namespace iwmf {

struct NetworkSettings {
  Schedule schedule{};
  PredictionType prediction = PredictionType::noise;
  NetworkInfo info{};
};

/// Any network of one scalar type, chosen at run time. Copies share it.
template <std::floating_point T = float>
class AnyNetwork {
 public:
  using Scalar = T;
  using Predict = std::function<void(const Batch<T>&, int, Prediction<T>&, Context&)>;

  template <class N>
  requires(!std::same_as<N, AnyNetwork> && ScoreNetwork<N> && std::same_as<typename N::Scalar, T>) AnyNetwork(N network)
      : AnyNetwork(std::make_shared<const N>(std::move(network)), PredictionType::noise) {}

  /// `function` fills `out.noise` with what `settings.prediction` names.
  AnyNetwork(Predict function, NetworkSettings settings)
      : predict_(std::move(function)), settings_(std::move(settings)) {
    network_info(*this);  // checks the info
  }

  [[nodiscard]] const Schedule& schedule() const { return settings_.schedule; }
  [[nodiscard]] const NetworkInfo& info() const { return settings_.info; }
  void predict(const Batch<T>& x, int timestep, Prediction<T>& out, Context& context) const {
    predict_(x, timestep, out, context);
    detail::convert_to_noise(settings_.prediction, schedule(), timestep, x, out.noise);
  }

  /// Only of a network that was wrapped as it is.
  [[nodiscard]] std::optional<AnyNetwork> student(Student which) const {
    return student_ && settings_.prediction == PredictionType::noise ? student_(which) : std::nullopt;
  }

 protected:
  template <class N>
  AnyNetwork(const std::shared_ptr<const N>& network, PredictionType type)
      : predict_([network](const Batch<T>& x, int t, Prediction<T>& out, Context& context) {
          network->predict(x, t, out, context);
        }),
        settings_{network->schedule(), type, network_info(*network)},
        student_([network](Student which) -> std::optional<AnyNetwork> {
          if (std::optional<N> found = student_of(*network, which)) return AnyNetwork(std::move(*found));
          return {};
        }) {}

 private:
  Predict predict_;
  NetworkSettings settings_;
  std::function<std::optional<AnyNetwork>(Student)> student_;
};

template <ScoreNetwork N>
AnyNetwork(N) -> AnyNetwork<typename N::Scalar>;

/// Wraps a network whose `out.noise` really holds the clean image, the velocity or the score.
template <ScoreNetwork N>
struct ConvertedNetwork : AnyNetwork<typename N::Scalar> {
  ConvertedNetwork(N network, PredictionType type)
      : ConvertedNetwork::AnyNetwork(std::make_shared<const N>(std::move(network)), type) {}
};

/// A network from `function(const Batch<T>& x, int timestep)`, which returns an xtensor expression or a Prediction.
template <std::floating_point T = float, class Function>
AnyNetwork<T> make_network(Function function, NetworkSettings settings = {}) {
  const auto shared = std::make_shared<const Function>(std::move(function));
  const auto predict = [shared](const Batch<T>& x, int timestep, Prediction<T>& out, Context& /*context*/) {
    auto&& result = (*shared)(x, timestep);
    if constexpr (std::same_as<std::remove_cvref_t<decltype(result)>, Prediction<T>>) {
      out = std::forward<decltype(result)>(result);
    } else {
      detail::check_output_shape("a prediction", result, x);
      out = {detail::to_batch<T, 4>(result), {}};
    }
  };
  return {predict, std::move(settings)};
}

}  // namespace iwmf
