#pragma once
// The kernels of one instruction set, chosen at run time.

#include <algorithm>
#include <iwmf/core/error.hpp>
#include <iwmf/core/multiply.hpp>
#include <iwmf/core/simd.hpp>
#include <iwmf/networks/cpu/input_kernels.hpp>
#include <iwmf/networks/cpu/output_kernels.hpp>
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

struct TileKernels {
  void (*transform_filters)(const FilterJob&);
  void (*transform_patch)(const TransformJob&);
  void (*finish)(const FinishJob&);
};

/// Turns rows into pairs of 16-bit integers, each pair in the place of one float. A row's scale follows its pairs.
struct QuantiseRowsJob {
  const float* const* rows;  ///< Each holds `depth` values, whole vectors, from `offset` on.
  std::size_t row_count, offset, depth;
  float* out;
  std::size_t out_stride;
};

/// The same for the columns of a panel. A row of scales follows the pairs.
struct QuantisePanelJob {
  const float* panel;  ///< depth x width, both whole vectors
  std::size_t depth, width;
  float* out;
};

/// int16_kernels.hpp has these, so that a program that stays in float32 need not compile them.
struct Int16Kernels {
  void (*quantise_rows)(const QuantiseRowsJob&);
  void (*quantise_panel)(const QuantisePanelJob&);
  void (*multiply)(const MultiplyJob&);
};

struct Kernels {
  std::size_t lanes, panel_width;
  void (*gather)(const GatherJob&);
  void (*multiply)(const MultiplyJob&);
  void (*softmax)(const SoftmaxJob&);
  std::array<TileKernels, 4> tiles;
  Int16Kernels int16{};  ///< Null in float32.

  /// A pair holds the same lane of two neighbouring vectors.
  [[nodiscard]] std::size_t pairs_in(std::size_t depth) const { return (depth + 2 * lanes - 1) / (2 * lanes) * lanes; }

  /// For Winograd tiles of 2, 4 or 6 pixels a side, or 1 for direct convolution.
  [[nodiscard]] const TileKernels& for_tile(std::size_t tile) const { return tiles[tile / 2]; }
};

template <class Isa, std::size_t M>
constexpr TileKernels tile_kernels{Isa::template entry<transform_filters<Isa, M>, FilterJob>,
                                   Isa::template entry<transform_patch<Isa, M>, TransformJob>,
                                   Isa::template entry<finish_tiles<Isa, M>, FinishJob>};

/// All that the built-in network uses in float32, so that a program with no other compiles no more.
template <class Isa>
inline constexpr Kernels small_kernels_of{
    Isa::lanes,
    Isa::lanes* Isa::panel_vectors,
    Isa::template entry<gather<Isa>, GatherJob>,
    Isa::template entry<multiply<Isa>, MultiplyJob>,
    nullptr,
    {TileKernels{nullptr, nullptr, Isa::template entry<finish_pixels<Isa>, FinishJob>}, TileKernels{},
     tile_kernels<Isa, 4>, tile_kernels<Isa, 6>}};

template <class Isa>
inline constexpr Kernels kernels_of = [] {
  Kernels kernels = small_kernels_of<Isa>;
  kernels.softmax = Isa::template entry<softmax<Isa>, SoftmaxJob>;
  kernels.tiles[1] = tile_kernels<Isa, 2>;
  return kernels;
}();

inline void check_available(InstructionSet set) {
  const std::vector<InstructionSet> available = available_instruction_sets();
  if (std::find(available.begin(), available.end(), set) == available.end()) {
    fail(ErrorKind::bad_setting, "this processor cannot run the ", name_of(set), " kernels; its best are ",
         name_of(available.back()));
  }
}

inline const Kernels& kernels_for(InstructionSet set) {
  check_available(set);
  return *for_instruction_set(set, []<class Isa>(Isa) { return &kernels_of<Isa>; });
}

}  // namespace iwmf::detail::cpu
