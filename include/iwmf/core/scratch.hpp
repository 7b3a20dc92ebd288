#pragma once
// Working memory that is reused from layer to layer and from step to step.

#include <algorithm>
#include <cstddef>
#include <iwmf/core/compiler.hpp>
#include <map>
#include <memory>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace iwmf {
namespace detail {

namespace cpu {
struct Workspace;
}

/// Uninitialised floats, aligned for any vector. Copies share them.
class Floats {
 public:
  Floats() = default;
  explicit Floats(std::size_t size) : size_(size) {
    // Huge pages spare large buffers most of their page faults and TLB misses.
    const std::size_t bytes = size * sizeof(float), huge_page = std::size_t{2} << 20U;
    const std::align_val_t alignment{bytes >= huge_page ? huge_page : 64};
    values_.reset(::operator new(bytes, alignment), [alignment](void* held) { ::operator delete(held, alignment); });
#ifdef MADV_HUGEPAGE
    if (bytes >= huge_page) madvise(values_.get(), bytes, MADV_HUGEPAGE);
#endif
  }

  [[nodiscard]] float* data() const { return static_cast<float*>(values_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
  std::shared_ptr<void> values_;
};

/// Lends buffers, which come back when their last owner goes. For one thread at a time.
///
/// A U-Net needs its largest buffers only at both ends of a call, so in between they are lent out in parts.
class BufferPool {
 public:
  std::shared_ptr<float> borrow(std::size_t wanted) {
    const std::size_t size = std::max<std::size_t>((wanted + 15) / 16 * 16, 16);
    auto found = idle_.lower_bound(size);
    // A small loan must not hold up a large buffer.
    while (size < large && found != idle_.end() && found->first <= 2 * size && !is_whole(*found)) ++found;
    if (found == idle_.end() || (size < large && found->first > 2 * size)) found = add_buffer(size);
    auto node = idle_.extract(found);
    if (size >= large && node.key() > size) {
      idle_.emplace(node.key() - size, Part{node.mapped().buffer, node.mapped().begin + size});
      node.key() = size;
    }
    auto loan = std::make_shared<Loan>(*this, std::move(node));
    return {loan, loan->node.mapped().begin};
  }

 private:
  static constexpr std::size_t large = std::size_t{1} << 18U;

  struct Part {
    Floats buffer;
    float* begin;
  };
  using Parts = std::multimap<std::size_t, Part>;

  struct Loan {
    BufferPool& pool;
    Parts::node_type node;

    Loan(BufferPool& lender, Parts::node_type part) : pool(lender), node(std::move(part)) {
      pool.lent_ += node.key();
      pool.most_lent_ = std::max(pool.most_lent_, pool.lent_);
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { pool.take_back(std::move(node)); }
  };

  static bool is_whole(const Parts::value_type& part) { return part.first == part.second.buffer.size(); }

  [[gnu::noinline]] Parts::iterator add_buffer(std::size_t size) {
    for (auto part = idle_.begin(); part != idle_.end();) {
      // The new buffer can do the work of the smaller large ones. And images of ever new sizes must not pile them up.
      const bool replaced = part->first >= large && part->first < size;
      const bool drop = is_whole(*part) && (replaced || held_ + size > 2 * std::max(most_lent_, lent_ + size));
      if (drop) held_ -= part->first;
      part = drop ? idle_.erase(part) : std::next(part);
    }
    const Floats buffer(size);
    held_ += size;
    return idle_.emplace(size, Part{buffer, buffer.data()});
  }

  [[gnu::noinline]] void take_back(Parts::node_type node) {
    lent_ -= node.key();
    Part& part = node.mapped();
    for (auto other = idle_.begin(); node.key() < part.buffer.size() && other != idle_.end();) {
      float* const begin = other->second.begin;
      const bool joins = other->second.buffer.data() == part.buffer.data() &&
                         (begin + other->first == part.begin || part.begin + node.key() == begin);
      if (joins) part.begin = std::min(part.begin, begin), node.key() += other->first;
      other = joins ? idle_.erase(other) : std::next(other);
    }
    const auto front = idle_.lower_bound(node.key());  // first out again, while it is still cached
    idle_.insert(front, std::move(node));
  }

  Parts idle_;
  std::size_t held_ = 0, lent_ = 0, most_lent_ = 0;
};

}  // namespace detail

/// A network's working memory. Keep one for each of your threads to spare every call its allocations.
class Scratch {
 public:
  /// Uninitialised floats, aligned to 64 bytes. Release them before the Scratch goes.
  std::shared_ptr<float> borrow(std::size_t size) { return pool_->borrow(size); }

 private:
  friend struct detail::cpu::Workspace;

  std::vector<detail::Floats> own_;  ///< One for each thread of a network's loops.
  std::unique_ptr<detail::BufferPool> pool_ = std::make_unique<detail::BufferPool>();
};

}  // namespace iwmf
