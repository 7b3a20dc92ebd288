#pragma once
// One network's tensors, given out one at a time under diffusers' names.

#include <iwmf/io/checkpoint/state_dict.hpp>
#include <iwmf/networks/unet_operations.hpp>
#include <set>

namespace iwmf::detail::checkpoint {

/// Errors name a tensor as its file does.
class Weights {
 public:
  Weights(StateDict state, std::uint64_t max_parameters) : state_(std::move(state)) {
    std::uint64_t allowed = max_parameters;
    for (const auto& entry : state_.tensors) {
      const std::uint64_t count = count_elements(entry.second.shape);
      if (count > allowed) fail("the network has more parameters than max_parameters, ", max_parameters);
      allowed -= count;
    }
  }

  [[nodiscard]] Naming naming() const { return state_.naming; }
  [[nodiscard]] const TensorIndex& tensors() const { return state_.tensors; }
  [[nodiscard]] std::string shown(const std::string& name) const { return excerpt(state_.prefix + name); }

  /// Whether any tensor lies inside this module.
  [[nodiscard]] bool has(const std::string& module) const {
    const auto next = tensors().lower_bound(module + ".");
    return next != tensors().end() && next->first.starts_with(module + ".");
  }

  [[nodiscard]] const StoredTensor& at(const std::string& name) const {
    const auto found = tensors().find(name);
    if (found == tensors().end()) fail("the tensor ", shown(name), " is missing");
    return found->second;
  }

  /// Of a matrix or a convolution's filters.
  [[nodiscard]] std::size_t extent(const std::string& name, std::size_t axis) const {
    const Extents& shape = at(name).shape;
    if (shape.size() < 2) fail("the tensor ", shown(name), " is ", shape_text(shape), ", which has too few axes");
    return static_cast<std::size_t>(shape[axis]);
  }

  /// The axes of length 1 at the end do not count: a dense layer is often saved as a 1 x 1 convolution.
  [[nodiscard]] std::vector<float> read(const std::string& name, const Extents& shape) const {
    const StoredTensor& tensor = at(name);
    if (without_trailing_ones(tensor.shape) != without_trailing_ones(shape)) {
      fail("the tensor ", shown(name), " is ", shape_text(tensor.shape), ", but the architecture needs ",
           shape_text(shape));
    }
    try {
      std::vector<float> values = read_values(tensor);
      constexpr float largest = std::numeric_limits<float>::max();
      if (first_outside<float>(values, -largest, largest) != values.size()) fail("it holds NaN or infinity");
      return values;
    } catch (const Error& error) {
      fail("the tensor ", shown(name), ": ", error.what());
    }
  }

 private:
  static Extents without_trailing_ones(Extents shape) {
    while (!shape.empty() && shape.back() == 1) shape.pop_back();
    return shape;
  }

  StateDict state_;
};

/// A WeightReader that remembers what it gave.
class NamedReader {
 public:
  NamedReader(const Weights& weights, const UnetConfig& config, bool new_attention_order)
      : weights_(weights), config_(config), new_attention_order_(new_attention_order) {}

  std::vector<float> operator()(const std::string& name, const std::vector<std::size_t>& shape) {
    const std::size_t dot = name.rfind('.');
    const std::string layer = stored_layer_name(weights_.naming(), config_, std::string_view(name).substr(0, dot));
    const bool nin = layer.find(".NIN_") != std::string::npos;  // Score SDE's, whose matrix is in x out
    const std::string ending = !nin ? name.substr(dot) : shape.size() == 2 ? ".W" : ".b";
    const std::string& stored = *used_.insert(layer + ending).first;
    Extents extents(shape.begin(), shape.end());
    if (ending == ".W") return transposed(weights_.read(stored, extents), shape[0]);
    if (!layer.ends_with(".qkv")) return weights_.read(stored, extents);
    extents[0] *= 3;
    const std::size_t turns = new_attention_order_ ? 1 : count_heads(config_, name, shape[0]);
    return one_of_three(weights_.read(stored, extents), std::string_view("qkv").find(name[dot - 1]), turns);
  }

  /// A layer that is left out would change the result with no sign of it.
  void check_all_used() const {
    for (const auto& entry : weights_.tensors()) {
      if (used_.contains(entry.first)) continue;
      fail("the tensor ", weights_.shown(entry.first),
           " has no place in the network: the weights and the architecture disagree");
    }
  }

 private:
  /// guided-diffusion fuses queries, keys and values, and its rows take turns head by head. In its new order they
  /// take one turn each.
  static std::vector<float> one_of_three(const std::vector<float>& fused, std::size_t which, std::size_t turns) {
    const std::size_t run = fused.size() / 3 / turns;
    std::vector<float> values(fused.size() / 3);
    for (std::size_t turn = 0; turn < turns; ++turn) {
      std::copy_n(fused.data() + (3 * turn + which) * run, run, values.data() + turn * run);
    }
    return values;
  }

  const Weights& weights_;
  const UnetConfig& config_;
  bool new_attention_order_;
  std::set<std::string> used_;
};

}  // namespace iwmf::detail::checkpoint
