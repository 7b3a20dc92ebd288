// Takes a decision by majority vote, and certifies it: no small change of the image can alter the answer.
//
//     certify photo.png

#include <iostream>
#include <iwmf/io/image.hpp>
#include <iwmf/iwmf.hpp>

/// Put your classifier here. It may return anything that has ==.
std::string classify(const iwmf::Image<float>& image) {
  return std::accumulate(image.data(), image.data() + image.size(), 0.0) > 0.3 * static_cast<double>(image.size())
             ? "day"
             : "night";
}

int main(int argc, char** argv) try {
  if (argc != 2) throw iwmf::Error("usage: certify PHOTO");
  // Resize first: the radius holds for the image that is certified.
  const auto image = iwmf::resize(iwmf::read_image(argv[1]), {32, 32});

  const auto vote = iwmf::majority_vote(iwmf::IwmfDiff(iwmf::builtin_network()), image, classify, 9);
  std::cout << vote.answer << ", by " << vote.votes << " votes of " << vote.draws << '\n';

  const iwmf::OneShot denoiser(iwmf::builtin_network(), {.sigma = 0.25});
  const auto certificate = iwmf::certify(denoiser, image, classify, {.selection_draws = 10, .draws = 100});
  if (!certificate.answer) throw iwmf::Error("abstained: the draws disagree too often");
  std::cout << *certificate.answer << ", for every change of L2 norm under " << certificate.radius << '\n';
} catch (const iwmf::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
