#pragma once
// The trained parts that methods run on.

#include <functional>
#include <iwmf/diffusion/adapters.hpp>
#include <iwmf/purifiers/any_purifier.hpp>
#include <iwmf/purifiers/avae.hpp>
#include <iwmf/purifiers/pin.hpp>

namespace iwmf {

/// What a method takes as its model. In a chain, the last of these that any stage needs is the one that is named.
enum class ModelNeed { none, network, folder };

/// Each is called only if the method needs it, and once at most. open_models() in iwmf/io/models.hpp fills them in.
template <std::floating_point T = float>
struct Models {
  using Agent = std::function<std::vector<T>(const Image<T>&, const std::vector<T>&, Context&)>;

  std::function<AnyNetwork<T>()> network;
  std::function<AnyPurifier<T>(const AvaeSettings&)> avae;  ///< Sets `shrink` to its model's.
  std::function<Eigenfaces<T>()> eigenfaces;
  std::function<Agent()> pin_agent;

  Models() = default;

  template <ScoreNetwork N>
  Models(N given) : network([any = AnyNetwork<T>(std::move(given))] { return any; }) {}
};

}  // namespace iwmf
