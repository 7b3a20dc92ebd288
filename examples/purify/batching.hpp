#pragma once
// Joins the network calls of many workers into batches. While some wait for the device, the others read and write.

#include <condition_variable>
#include <future>
#include <iwmf/diffusion/adapters.hpp>
#include <list>

namespace purify {

/// One thread makes every call, since a GPU's libraries keep their plans and workspace for each thread.
class Device {
 public:
  Device(iwmf::AnyNetwork<float> network, std::size_t batch) : network_(std::move(network)), batch_(batch) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  ~Device() {
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

  std::future<iwmf::Prediction<float>> submit(const iwmf::Batch<float>& x, int timestep) {
    const std::lock_guard lock(mutex_);
    changed_.notify_one();
    return waiting_.emplace_back(Request{&x, timestep}).result.get_future();
  }

 private:
  struct Request {
    const iwmf::Batch<float>* x;
    int timestep;
    std::promise<iwmf::Prediction<float>> result{};
  };

  void serve() {
    for (std::list<Request> group; !(group = take_group()).empty();) {
      try {
        answer(group);
      } catch (...) {
        for (Request& request : group) request.result.set_exception(std::current_exception());
      }
    }
  }

  /// The oldest request, and all that can join it. No one waits for a batch to fill: it grows while the last one
  /// runs.
  std::list<Request> take_group() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !waiting_.empty(); });
    std::list<Request> group;
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto request = next++;
      if (group.empty() || can_join(group, *request)) group.splice(group.end(), waiting_, request);
    }
    return group;
  }

  /// Images of over 256 x 256 go in smaller batches, to bound the device's memory.
  [[nodiscard]] bool can_join(const std::list<Request>& group, const Request& request) const {
    const iwmf::Batch<float>& x = *request.x;
    const std::size_t pixels = std::max<std::size_t>(x.shape(1) * x.shape(2), std::size_t{256} * 256);
    return request.timestep == group.front().timestep && x.shape() == group.front().x->shape() &&
           (group.size() + 1) * x.shape(0) * pixels <= batch_ * 256 * 256;
  }

  /// Sets every result, or none.
  void answer(std::list<Request>& group) const {
    const iwmf::Batch<float>& first = *group.front().x;
    auto joined =
        iwmf::Batch<float>::from_shape({group.size() * first.shape(0), first.shape(1), first.shape(2), first.shape(3)});
    float* to = joined.data();
    for (const Request& request : group) to = std::copy_n(request.x->data(), first.size(), to);
    iwmf::Prediction<float> all;
    iwmf::Context context;
    network_.predict(joined, group.front().timestep, all, context);

    std::vector<iwmf::Prediction<float>> parts(group.size(), {first, all.variance.size() != 0 ? first : all.variance});
    for (std::size_t i = 0; i < parts.size(); ++i) {
      std::copy_n(all.noise.data() + i * first.size(), first.size(), parts[i].noise.data());
      const std::size_t variances = parts[i].variance.size();
      std::copy_n(all.variance.data() + i * variances, variances, parts[i].variance.data());
    }
    auto part = parts.begin();
    for (Request& request : group) request.result.set_value(std::move(*part++));
  }

  iwmf::AnyNetwork<float> network_;
  std::size_t batch_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Request> waiting_;
  bool closed_ = false;
  std::thread thread_{[this] { serve(); }};
};

/// A network whose calls go through a Device, as do its students'.
class Batched {
 public:
  using Scalar = float;

  Batched(const iwmf::AnyNetwork<float>& network, std::size_t batch)
      : network_(network), batch_(batch), device_(std::make_shared<Device>(network, batch)) {}

  [[nodiscard]] const iwmf::Schedule& schedule() const { return network_.schedule(); }
  [[nodiscard]] iwmf::NetworkInfo info() const { return network_.info(); }

  [[nodiscard]] std::optional<Batched> student(iwmf::Student which) const {
    if (const auto found = network_.student(which)) return Batched(*found, batch_);
    return {};
  }

  void predict(const iwmf::Batch<float>& x, int timestep, iwmf::Prediction<float>& out,
               iwmf::Context& /*context*/) const {
    out = device_->submit(x, timestep).get();
  }

 private:
  iwmf::AnyNetwork<float> network_;
  std::size_t batch_;
  std::shared_ptr<Device> device_;
};

inline iwmf::AnyNetwork<float> in_batches(const iwmf::AnyNetwork<float>& network, std::size_t batch) {
  return batch == 1 ? network : iwmf::AnyNetwork<float>(Batched(network, batch));
}

}  // namespace purify
