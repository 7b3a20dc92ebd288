#pragma once

#include <algorithm>
#include <iwmf/core/simd.hpp>
#include <limits>
#include <numbers>

namespace iwmf::detail::cpu {

/// Replaces a row by exp(scale * (value - largest)). The caller divides by `total`, later and on fewer values.
struct SoftmaxJob {
  float* row;  ///< With room up to a whole vector.
  std::size_t length;
  float scale;
  float* total;
};

template <class Isa>
IWMF_DETAIL_KERNEL void softmax(const SoftmaxJob& shared) {
  using Vector = typename Isa::Vector;
  const SoftmaxJob job = shared;
  for (std::size_t i = job.length; i % Isa::lanes != 0; ++i) job.row[i] = std::numeric_limits<float>::lowest();
  Vector largest, value;
  load(largest, job.row);
  for (std::size_t i = 0; i < job.length; i += Isa::lanes) {
    load(value, job.row + i);
    Isa::keep_larger(largest, value);
  }
  float lanes[Isa::lanes];
  store(lanes, largest);
  const float peak = *std::max_element(lanes, lanes + Isa::lanes);
  Vector sum{};
  for (std::size_t i = 0; i < job.length; i += Isa::lanes) {
    load(value, job.row + i);
    value = (value - peak) * (job.scale * std::numbers::log2e_v<float>);
    raise_two_to<Isa>(value);
    store(job.row + i, value);
    sum += value;
  }
  store(lanes, sum);
  *job.total = 0;
  for (const float lane : lanes) *job.total += lane;
}

}  // namespace iwmf::detail::cpu
