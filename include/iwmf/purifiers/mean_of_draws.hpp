#pragma once

#include <iwmf/core/fields.hpp>
#include <iwmf/core/purifier.hpp>

namespace iwmf {
namespace detail {

namespace fields {
inline constexpr Field draws{"draws", "Independent results to average", 1, 10'000'000};
}

inline void check_draws(int draws) { check_range(fields::draws.name, draws, fields::draws.low, fields::draws.high); }

}  // namespace detail

/// Averages several samples of a purifier. That costs less on clean images, and leaves an attacker less to guess.
template <Purifier P>
class MeanOfDraws : public detail::PurifierBase<MeanOfDraws<P>> {
 public:
  MeanOfDraws(P purifier, int draws) : purifier_(std::move(purifier)), draws_(draws) { detail::check_draws(draws); }

  [[nodiscard]] std::size_t network_calls(Size size) const {
    return static_cast<std::size_t>(draws_) * iwmf::network_calls(purifier_, size);
  }
  [[nodiscard]] std::vector<Size> scales(Size size) const { return iwmf::scales(purifier_, size); }

 private:
  friend detail::PurifierBase<MeanOfDraws>;

  template <class T>
  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    if (draws_ == 1) return detail::run_stage(purifier_, std::move(images), options);
    detail::CallInParts call(options, images.shape(0) * network_calls(detail::image_size(images)));
    Batch<T> mean = detail::run_stage(purifier_, images, call.part(detail::Branch::draw, 0));
    for (std::size_t count = 2; count <= static_cast<std::size_t>(draws_); ++count) {
      detail::change_each(mean, detail::run_stage(purifier_, images, call.part(detail::Branch::draw, count - 1)),
                          [n = static_cast<T>(count)](T old, T value) { return old + (value - old) / n; });
    }
    return mean;
  }

  P purifier_;
  int draws_;
};

}  // namespace iwmf
