#pragma once
// PIN (Ren, Zhu, Wang and Sun, 2022): project a face on the eigenfaces that an agent picks.

#include <iwmf/core/fields.hpp>
#include <iwmf/diffusion/score_network.hpp>
#include <iwmf/purifiers/eigenfaces.hpp>

namespace iwmf {

/// Gives each eigenface the probability of being kept. The face and its coefficients are in [-1, 1] units.
template <class A, class T>
concept PinAgent = requires(const A& agent, const Image<T>& face, const std::vector<T>& coefficients,
                            Context& context) {
  { agent(face, coefficients, context) } -> std::convertible_to<std::vector<T>>;
};

namespace detail::fields {
inline constexpr Field threshold{"threshold", "The coefficient above which the threshold agent keeps an eigenface", 0,
                                 1e6};
}

/// Keeps the strongest eigenfaces.
struct TopAgent {
  std::size_t count = 800;

  template <class T>
  std::vector<T> operator()(const Image<T>& /*face*/, const std::vector<T>& coefficients, Context& /*context*/) const {
    std::vector<T> kept(coefficients.size());
    std::fill_n(kept.begin(), std::min(count, kept.size()), 1);
    return kept;
  }
};

/// Keeps every coefficient of a magnitude above the threshold.
class ThresholdAgent {
 public:
  static constexpr double usual = 0.3;

  explicit ThresholdAgent(double threshold = usual) : threshold_(threshold) {
    detail::check_range("threshold", threshold, detail::fields::threshold.low, detail::fields::threshold.high);
  }

  [[nodiscard]] double threshold() const { return threshold_; }

  template <class T>
  std::vector<T> operator()(const Image<T>& /*face*/, std::vector<T> coefficients, Context& /*context*/) const {
    for (T& value : coefficients) value = std::abs(double{value}) > threshold_ ? 1 : 0;
    return coefficients;
  }

 private:
  double threshold_;
};

enum class PinAgentKind { learned, top, threshold };

constexpr std::array<std::string_view, 3> choice_names(PinAgentKind /*unused*/) {
  return {"learned", "top", "threshold"};
}

/// Which agent the method "pin" gives to Pin.
struct PinSettings {
  PinAgentKind agent = PinAgentKind::learned;
  int keep = static_cast<int>(TopAgent{}.count);
  double threshold = ThresholdAgent::usual;

  static PinSettings balanced() { return {}; }
  static PinSettings strong() { return {}; }
  static PinSettings paper() { return {.agent = PinAgentKind::learned}; }

  template <class Visit>
  void for_each_field(const Visit& visit) {
    visit(Field{"agent", "What picks PIN's eigenfaces"}, agent);
    constexpr Field kept{"keep", "How many eigenfaces the top agent keeps", 0, 10'000'000};
    visit(kept.only_if({agent == PinAgentKind::top, "agent", "top"}), keep);
    visit(detail::fields::threshold.only_if({agent == PinAgentKind::threshold, "agent", "threshold"}), threshold);
  }
};

/// Faces are resized to the eigenfaces and back. With grey eigenfaces, as published, the result is grey.
template <std::floating_point T, PinAgent<T> Agent>
class Pin : public detail::PurifierBase<Pin<T, Agent>, T> {
 public:
  Pin(Eigenfaces<T> eigenfaces, Agent agent) : eigenfaces_(std::move(eigenfaces)), agent_(std::move(agent)) {}

  /// That of the agent.
  [[nodiscard]] static std::size_t network_calls(Size /*size*/) { return 1; }

 private:
  friend detail::PurifierBase<Pin, T>;

  [[nodiscard]] Batch<T> purify(const Batch<T>& images, const RunOptions& options) const {
    const Shape shape = eigenfaces_.shape();
    const auto project_one = [&](Batch<T> face, detail::Run& run) {
      return project(detail::only_image(std::move(face)), run);
    };
    return detail::with_channels(detail::Tiling::one_by_one(shape, detail::image_size(images))
                                     .apply(detail::face_channels(images, shape[2]), options, 1, project_one),
                                 images.shape(3));
  }

  [[nodiscard]] Batch<T> project(const Image<T>& face, detail::Run& run) const {
    std::vector<T> coefficients = eigenfaces_.coefficients(face, run.context().threads());
    std::vector<T> doubled = coefficients;
    for (T& value : doubled) value *= 2;
    const std::vector<T> chances = agent_(to_network_range(face), doubled, run.context());
    if (chances.size() != coefficients.size()) {
      detail::fail(ErrorKind::bad_model, "the agent returned ", chances.size(), " probabilities for ",
                   coefficients.size(), " eigenfaces");
    }
    // A Gaussian draw through its distribution function is uniform, so that tests can supply these too.
    auto noise = detail::empty_batch<T>(1, {1, chances.size(), 1});
    run.draw(noise, 0);
    for (std::size_t i = 0; i < chances.size(); ++i) {
      detail::blaming_the_model([&] { detail::check_range("each of the agent's probabilities", chances[i], 0, 1); });
      const double uniform = std::erfc(-double{noise.data()[i]} / std::numbers::sqrt2) / 2;
      if (chances[i] < 1 && uniform >= chances[i]) coefficients[i] = 0;
    }
    run.count_calls(1);
    return detail::to_batch<T, 3>(eigenfaces_.compose(coefficients));
  }

  Eigenfaces<T> eigenfaces_;
  Agent agent_;
};

}  // namespace iwmf
