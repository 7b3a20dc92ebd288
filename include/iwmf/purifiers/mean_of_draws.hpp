#pragma once

#include <iwmf/core/fields.hpp>
#include <iwmf/core/purifier.hpp>

namespace iwmf {
namespace detail {

namespace fields {
inline constexpr Field draws{"draws", "Independent results to average", 1, 10'000'000};
}

inline void check_draws(int draws) { check_range(fields::draws.name, draws, fields::draws.low, fields::draws.high); }

/// The mean of `draw(options)` over independent streams. `calls` counts all their network calls.
template <class Draw>
auto mean_of(int draws, const RunOptions& options, std::size_t calls, const Draw& draw) {
  if (draws == 1) return draw(options);
  CallInParts call(options, calls);
  auto mean = draw(call.part(Branch::draw, 0));
  using T = typename decltype(mean)::value_type;
  for (std::size_t count = 2; count <= static_cast<std::size_t>(draws); ++count) {
    const auto next = draw(call.part(Branch::draw, count - 1));
    change_each(mean, next, [n = static_cast<T>(count)](T old, T value) { return old + (value - old) / n; });
  }
  return mean;
}

}  // namespace detail

/// Averages several draws of a purifier. That costs less on clean images, and leaves an attacker less to guess.
template <Purifier P>
class MeanOfDraws : public detail::PurifierBase<MeanOfDraws<P>> {
 public:
  MeanOfDraws(P purifier, int draws) : purifier_(std::move(purifier)), draws_(draws) { detail::check_draws(draws); }

  [[nodiscard]] std::size_t network_calls(Size size) const {
    return static_cast<std::size_t>(draws_) * iwmf::network_calls(purifier_, size);
  }

 private:
  friend detail::PurifierBase<MeanOfDraws>;

  template <class T>
  [[nodiscard]] Batch<T> purify(const Batch<T>& images, const RunOptions& options) const {
    return detail::mean_of(draws_, options, images.shape(0) * network_calls(detail::image_size(images)),
                           [&](const RunOptions& draw) { return detail::run_stage(purifier_, images, draw); });
  }

  P purifier_;
  int draws_;
};

}  // namespace iwmf
