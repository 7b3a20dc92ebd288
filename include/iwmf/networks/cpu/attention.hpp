#pragma once
// softmax(Q K^T / sqrt(d)) V, a block of queries at a time, so that the whole matrix of scores never exists.

#include <cmath>
#include <iwmf/networks/cpu/tensor.hpp>

namespace iwmf::detail::cpu {

class BlockedAttention {
 public:
  BlockedAttention(Workspace& work, const Tensor& fused, const Tensor* plain, std::size_t heads)
      : work_(work),
        fused_(fused),
        plain_(plain),
        heads_(heads),
        tokens_(fused.pixels()),
        depth_(fused.channels / (plain != nullptr ? 1 : 3) / heads),
        padded_tokens_(round_up(tokens_, work.kernels.lanes)),
        padded_depth_(round_up(depth_, work.kernels.lanes)),
        keys_(work.scratch.borrow(fused.count * heads * padded_tokens_ * depth_)),
        values_(work.scratch.borrow(fused.count * heads * tokens_ * padded_depth_)),
        result_(work.tensor(fused.count, {fused.height, fused.width, heads * depth_})) {}

  Tensor run() && {
    const std::size_t all_heads = fused_.count * heads_;
    const std::size_t panel_width = work_.kernels.panel_width;
    const std::size_t key_panels = ceil_div(tokens_, panel_width);
    const std::size_t panels = key_panels + ceil_div(depth_, panel_width);
    work_.team.for_each(all_heads * panels, [&](std::size_t task, std::size_t) {
      const std::size_t panel = task % panels;
      if (panel < key_panels) return pack_keys(task / panels, panel * panel_width);
      pack_values(task / panels, (panel - key_panels) * panel_width);
    });

    if (result_.channels != result_.pixel_stride) {
      std::fill_n(result_.image(0), result_.count * tokens_ * result_.pixel_stride, 0.0F);
    }
    const std::size_t blocks = ceil_div(tokens_, block_queries);
    const std::size_t member_size = block_queries * (padded_tokens_ + padded_depth_);
    const auto& own = work_.own_buffers(member_size);
    work_.team.for_each(all_heads * blocks, [&](std::size_t task, std::size_t member) {
      attend(task / blocks, task % blocks * block_queries, own[member].data());
    });
    return std::move(result_);
  }

 private:
  static constexpr std::size_t block_queries = 66;
  enum Part : std::size_t { query, key, value };

  /// Heads are numbered through the whole batch.
  [[nodiscard]] const float* source(Part part, std::size_t head, std::size_t token) const {
    const Tensor& tensor = plain_ != nullptr && part != query ? *plain_ : fused_;
    const std::size_t heads_before = (plain_ != nullptr ? 0 : part * heads_) + head % heads_;
    return tensor.image(head / heads_) + token * tensor.pixel_stride + heads_before * depth_;
  }
  [[nodiscard]] float* key_panel(std::size_t head, std::size_t token) const {
    return keys_.get() + (head * padded_tokens_ + token) * depth_;
  }
  [[nodiscard]] float* value_panel(std::size_t head, std::size_t channel) const {
    return values_.get() + (head * padded_depth_ + channel) * tokens_;
  }
  [[nodiscard]] std::size_t panel_width(std::size_t first, std::size_t end) const {
    return std::min(work_.kernels.panel_width, end - first);
  }

  void pack_keys(std::size_t head, std::size_t first) const {
    const std::size_t width = panel_width(first, padded_tokens_);
    float* panel = key_panel(head, first);
    // Four keys at a time make each write a small vector. The padding repeats the last key; its scores go unused.
    for (std::size_t i = 0; i < width; i += 4) {
      std::array<const float*, 4> keys{};
      for (std::size_t j = 0; j < 4; ++j) keys[j] = source(key, head, std::min(first + i + j, tokens_ - 1));
      for (std::size_t k = 0; k < depth_; ++k) {
        store(panel + k * width + i, Baseline::Vector{keys[0][k], keys[1][k], keys[2][k], keys[3][k]});
      }
    }
  }

  void pack_values(std::size_t head, std::size_t first) const {
    const std::size_t width = panel_width(first, padded_depth_);
    const std::size_t filled = panel_width(first, depth_);
    float* row = value_panel(head, first);
    const float* from = source(value, head, 0) + first;
    for (std::size_t token = 0; token < tokens_; ++token, row += width) {
      std::fill(std::copy_n(from + token * fused_.pixel_stride, filled, row), row + width, 0.0F);
    }
  }

  void attend(std::size_t head, std::size_t first, float* scores) const {
    const Kernels& kernels = work_.kernels;
    const std::size_t count = std::min(block_queries, tokens_ - first);
    float* mixed = scores + block_queries * padded_tokens_;
    std::array<const float*, block_queries> rows{};
    std::array<float, block_queries> totals{};

    for (std::size_t i = 0; i < count; ++i) rows[i] = source(query, head, first + i);
    for (std::size_t token = 0; token < tokens_; token += kernels.panel_width) {
      kernels.multiply({rows.data(), count, 0, depth_, key_panel(head, token), panel_width(token, padded_tokens_),
                        scores + token, padded_tokens_, false});
    }
    for (std::size_t i = 0; i < count; ++i) {
      rows[i] = scores + i * padded_tokens_;
      kernels.softmax({scores + i * padded_tokens_, tokens_, 1 / std::sqrt(static_cast<float>(depth_)), &totals[i]});
    }
    for (std::size_t channel = 0; channel < depth_; channel += kernels.panel_width) {
      kernels.multiply({rows.data(), count, 0, tokens_, value_panel(head, channel), panel_width(channel, padded_depth_),
                        mixed + channel, padded_depth_, false});
    }
    for (std::size_t i = 0; i < count; ++i) {
      float* out = result_.image(head / heads_) + (first + i) * result_.pixel_stride + head % heads_ * depth_;
      const float share = 1 / totals[i];
      std::transform(mixed + i * padded_depth_, mixed + i * padded_depth_ + depth_, out,
                     [share](float sum) { return sum * share; });
    }
  }

  Workspace& work_;
  const Tensor& fused_;
  const Tensor* plain_;
  std::size_t heads_, tokens_, depth_, padded_tokens_, padded_depth_;
  std::shared_ptr<float> keys_, values_;
  Tensor result_;
};

}  // namespace iwmf::detail::cpu
