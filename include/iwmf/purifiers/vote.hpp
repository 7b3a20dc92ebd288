#pragma once
// A decision taken on several purifications of one image.

#include <iwmf/purifiers/mean_of_draws.hpp>

namespace iwmf {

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
