#pragma once
// Several purifications of one image: in a row, averaged, or put to a vote.

#include <iwmf/core/fields.hpp>
#include <iwmf/core/purifier.hpp>
#include <tuple>

namespace iwmf {
namespace detail {

namespace fields {
inline constexpr Field draws{"draws", "Independent results to average", 1, 10'000'000};
}

inline void check_draws(int draws) { check_range(fields::draws.name, draws, fields::draws.low, fields::draws.high); }

}  // namespace detail

/// Runs purifiers one after another, each with its own random numbers.
template <Purifier... Stages>
class Chain : public detail::PurifierBase<Chain<Stages...>> {
 public:
  explicit Chain(Stages... stages) : stages_(std::move(stages)...) {}

  [[nodiscard]] std::size_t network_calls(Size size) const {
    return std::apply([&](const auto&... stage) { return (iwmf::network_calls(stage, size) + ... + 0); }, stages_);
  }

  /// Those of the first stage that does not just work at the image's own size.
  [[nodiscard]] std::vector<Size> scales(Size size) const {
    std::vector found{size};
    const auto ask = [&](const auto& stage) { return (found = iwmf::scales(stage, size)).back() != size; };
    std::apply([&](const auto&... stage) { (void)(ask(stage) || ...); }, stages_);
    return found;
  }

 private:
  friend detail::PurifierBase<Chain>;

  template <class T>
  [[nodiscard]] Batch<T> purify(Batch<T> images, const RunOptions& options) const {
    detail::CallInParts call(options, images.shape(0) * network_calls(detail::image_size(images)));
    std::size_t index = 0;
    const auto run = [&](const auto& stage) {
      images = detail::run_stage(stage, std::move(images), call.part(detail::Branch::stage, index++));
    };
    std::apply([&](const auto&... stage) { (run(stage), ...); }, stages_);
    return images;
  }

  std::tuple<Stages...> stages_;
};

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

template <class Answer>
struct Vote {
  Answer answer{};  ///< The most frequent; of equals, the first that was given.
  int votes = 0;
  int draws = 0;
};

namespace detail {

/// The scalar type that a purifier returns for an image, and the answer that `decide` gives for that.
template <class P, class E>
using PurifiedScalar =
    typename std::invoke_result_t<const P&, const Image<typename E::value_type>&, const RunOptions&>::value_type;
template <class P, class E, class Decide>
using AnswerOf = std::remove_cvref_t<std::invoke_result_t<Decide&, const Image<PurifiedScalar<P, E>>&>>;

/// Calls `visit` on independent purifications of a batch's only image. Small images are drawn several at a time.
template <class P, class T, class Visit>
void for_each_sample(const P& purifier, const Batch<T>& image, int draws, CallInParts& call, Branch branch,
                     const Visit& visit) {
  const auto total = static_cast<std::size_t>(draws);
  const std::size_t together = std::clamp<std::size_t>(200'000 / image.size(), 1, 64);
  auto purified = Image<T>::from_shape(image_shape(image));
  for (std::size_t first = 0; first < total; first += together) {
    auto copies = empty_batch<T>(std::min(together, total - first), image_shape(image));
    RunOptions options = call.part(branch, 0);
    const std::uint64_t id = options.image_ids.front();
    options.image_ids.clear();
    for (std::size_t i = 0; i < copies.shape(0); ++i) {
      std::copy_n(image.data(), image.size(), image_values(copies, i).data());
      options.image_ids.push_back(substream(id, branch, first + i));
    }
    copies = run_stage(purifier, std::move(copies), options);
    for (std::size_t i = 0; i < copies.shape(0); ++i) {
      std::copy_n(image_values(copies, i).data(), image.size(), purified.data());
      visit(std::as_const(purified));
    }
  }
}

template <class Answer, class P, class T, class Decide>
Vote<Answer> count_votes(const P& purifier, const Batch<T>& image, Decide& decide, int draws, CallInParts& call,
                         Branch branch) {
  std::vector<Vote<Answer>> tally;
  for_each_sample(purifier, image, draws, call, branch, [&](const Image<T>& purified) {
    Answer answer = decide(purified);
    const auto same = std::find_if(tally.begin(), tally.end(), [&](const auto& vote) { return vote.answer == answer; });
    if (same == tally.end()) {
      tally.push_back({std::move(answer), 1, draws});
    } else {
      ++same->votes;
    }
  });
  return *std::max_element(tally.begin(), tally.end(), [](const auto& a, const auto& b) { return a.votes < b.votes; });
}

}  // namespace detail

/// `decide(image)` returns anything that has ==, such as a class or accept/reject. It runs on the calling thread.
template <Purifier P, class E, class Decide>
auto majority_vote(const P& purifier, const xt::xexpression<E>& image, Decide decide, int draws,
                   const RunOptions& options = {}) {
  detail::check_draws(draws);
  const auto batch = detail::to_batch<detail::PurifiedScalar<P, E>, 3>(image.derived_cast());
  detail::check_pixels(batch);
  const RunOptions settled = detail::settled(options, 1);
  detail::CallInParts call(settled,
                           static_cast<std::size_t>(draws) * network_calls(purifier, detail::image_size(batch)));
  return detail::count_votes<detail::AnswerOf<P, E, Decide>>(purifier, batch, decide, draws, call,
                                                             detail::Branch::draw);
}

}  // namespace iwmf
