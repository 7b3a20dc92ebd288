#pragma once

#include <iwmf/core/purifier.hpp>
#include <memory>

namespace iwmf {

/// Any purifier, chosen at run time. Copies share it.
template <std::floating_point T = float>
class AnyPurifier : public detail::PurifierBase<AnyPurifier<T>, T> {
 public:
  template <class P>
  requires(!std::same_as<P, AnyPurifier> && Purifier<P>) AnyPurifier(P purifier) {
    const auto shared = std::make_shared<const P>(std::move(purifier));
    purify_ = [shared](Batch<T> images, const RunOptions& options) {
      return detail::run_stage(*shared, std::move(images), options);
    };
    network_calls_ = [shared](Size size) { return iwmf::network_calls(*shared, size); };
    scales_ = [shared](Size size) { return iwmf::scales(*shared, size); };
  }

  [[nodiscard]] std::size_t network_calls(Size size) const { return network_calls_(size); }
  [[nodiscard]] std::vector<Size> scales(Size size) const { return scales_(size); }

 private:
  friend detail::PurifierBase<AnyPurifier, T>;

  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    return purify_(std::move(images), options);
  }

  std::function<Batch<T>(Batch<T>, const RunOptions&)> purify_;
  std::function<std::size_t(Size)> network_calls_;
  std::function<std::vector<Size>(Size)> scales_;
};

}  // namespace iwmf
