#pragma once
// Working memory that is reused from layer to layer and from step to step.

#include <algorithm>
#include <cstddef>
#include <iwmf/core/compiler.hpp>
#include <map>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace iwmf {
namespace detail {

/// Uninitialised floats, aligned for any vector.
class Floats {
 public:
  Floats() = default;
  explicit Floats(std::size_t size) : size_(size), values_(nullptr, Free{alignment_for(size)}) {
    values_.reset(static_cast<float*>(::operator new(size * sizeof(float), alignment_for(size))));
#ifdef MADV_HUGEPAGE
    if (size * sizeof(float) >= huge_page) madvise(values_.get(), size * sizeof(float), MADV_HUGEPAGE);
#endif
  }

  [[nodiscard]] float* data() const { return values_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  // Huge pages spare large buffers most of their page faults and TLB misses.
  static constexpr std::size_t huge_page = std::size_t{2} << 20U;
  static std::align_val_t alignment_for(std::size_t size) {
    return std::align_val_t{size * sizeof(float) >= huge_page ? huge_page : 64};
  }

  struct Free {
    std::align_val_t alignment;
    void operator()(float* values) const { ::operator delete(values, alignment); }
  };

  std::size_t size_ = 0;
  std::unique_ptr<float, Free> values_{nullptr, Free{}};
};

/// Lends buffers, which come back when their last owner goes. For one thread at a time.
class BufferPool {
 public:
  std::shared_ptr<float> borrow(std::size_t size) {
    auto found = idle_.lower_bound(size);
    if (found == idle_.end() || found->first > 2 * size) {
      // Images of ever new sizes must not pile up buffers that no longer fit.
      while (!idle_.empty() && held_ + size > 2 * std::max(most_lent_, lent_ + size)) {
        held_ -= idle_.begin()->first;
        idle_.erase(idle_.begin());
      }
      found = idle_.emplace(size, Floats(size));
      held_ += size;
    }
    auto loan = std::make_shared<Loan>(*this, idle_.extract(found));
    return {loan, loan->node.mapped().data()};
  }

 private:
  using Buffers = std::multimap<std::size_t, Floats>;

  struct Loan {
    BufferPool& pool;
    Buffers::node_type node;

    Loan(BufferPool& lender, Buffers::node_type buffer) : pool(lender), node(std::move(buffer)) {
      pool.lent_ += node.key();
      pool.most_lent_ = std::max(pool.most_lent_, pool.lent_);
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      pool.lent_ -= node.key();
      const auto front = pool.idle_.lower_bound(node.key());  // first out again, while it is still cached
      pool.idle_.insert(front, std::move(node));
    }
  };

  Buffers idle_;
  std::size_t held_ = 0, lent_ = 0, most_lent_ = 0;
};

}  // namespace detail

/// A network's working memory. Keep one for each of your threads to spare every call its allocations.
class Scratch {
 public:
  /// Uninitialised floats, aligned to 64 bytes. Release them before the Scratch goes.
  std::shared_ptr<float> borrow(std::size_t size) { return pool_->borrow(size); }

 private:
  std::unique_ptr<detail::BufferPool> pool_ = std::make_unique<detail::BufferPool>();
};

}  // namespace iwmf
