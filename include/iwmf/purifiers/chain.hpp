#pragma once

#include <iwmf/core/purifier.hpp>
#include <tuple>

namespace iwmf {

/// Runs purifiers one after another, each with its own random numbers.
template <Purifier... Stages>
class Chain : public detail::PurifierBase<Chain<Stages...>> {
 public:
  explicit Chain(Stages... stages) : stages_(std::move(stages)...) {}

  [[nodiscard]] std::size_t network_calls(Size size) const {
    return std::apply([&](const auto&... stage) { return (iwmf::network_calls(stage, size) + ... + 0); }, stages_);
  }

  /// Those of the first stage that does not just work at the image's own size.
  [[nodiscard]] std::vector<Size> scales(Size size) const {
    std::vector found{size};
    const auto ask = [&](const auto& stage) { return (found = iwmf::scales(stage, size)).back() != size; };
    std::apply([&](const auto&... stage) { (void)(ask(stage) || ...); }, stages_);
    return found;
  }

 private:
  friend detail::PurifierBase<Chain>;

  template <class T>
  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    detail::CallInParts call(options, images.shape(0) * network_calls(detail::image_size(images)));
    std::size_t index = 0;
    const auto run = [&](const auto& stage) {
      images = detail::run_stage(stage, std::move(images), call.part(detail::Branch::stage, index++));
    };
    std::apply([&](const auto&... stage) { (run(stage), ...); }, stages_);
    return images;
  }

  std::tuple<Stages...> stages_;
};

}  // namespace iwmf
