// A face matcher behind a purifier.
//
//     guard matcher.onnx enrolled.png presented.png [THRESHOLD]
//
// The matcher takes aligned RGB faces of 1 x 3 x 112 x 112 with ImageNet's normalisation, as MobileFaceNet does.

#include <iostream>
#include <iwmf/io/image.hpp>
#include <iwmf/io/onnx/session.hpp>
#include <iwmf/iwmf.hpp>

constexpr std::size_t side = 112;

/// Resize first, so that the purifier works at the size that the matcher sees.
iwmf::Image<float> read_face(const char* path) {
  const auto stored = iwmf::resize(iwmf::read_image(path), {side, side});
  auto face = iwmf::Image<float>::from_shape({side, side, 3});
  for (std::size_t i = 0; i < face.size(); ++i) {
    face.data()[i] = stored.data()[i / 3 * stored.shape(2) + (stored.shape(2) < 3 ? 0 : i % 3)];
  }
  return face;
}

std::vector<float> embed(Ort::Session& matcher, const iwmf::Image<float>& face) {
  constexpr std::array mean{0.485F, 0.456F, 0.406F};
  constexpr std::array deviation{0.229F, 0.224F, 0.225F};
  constexpr std::array<std::int64_t, 4> shape{1, 3, side, side};
  const Ort::AllocatorWithDefaultOptions allocator;
  auto input = Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
  for (std::size_t i = 0; i < face.size(); ++i) {
    input.GetTensorMutableData<float>()[i % 3 * side * side + i / 3] =
        (face.data()[i] - mean[i % 3]) / deviation[i % 3];
  }
  const auto input_name = matcher.GetInputNameAllocated(0, allocator);
  const auto output_name = matcher.GetOutputNameAllocated(0, allocator);
  const std::array<const char*, 2> names{input_name.get(), output_name.get()};
  const auto outputs = matcher.Run(Ort::RunOptions(), names.data(), &input, 1, &names[1], 1);
  const auto* first = outputs[0].GetTensorData<float>();
  return {first, first + outputs[0].GetTensorTypeAndShapeInfo().GetElementCount()};
}

double dot(const std::vector<float>& a, const std::vector<float>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

int main(int argc, char** argv) try {
  if (argc != 4 && argc != 5) throw iwmf::Error("usage: guard MATCHER.onnx ENROLLED PRESENTED [THRESHOLD]");
  const double threshold = argc == 5 ? std::stod(argv[4]) : 0.334;  // MobileFaceNet's; iwmf-evaluate finds yours
  Ort::Session matcher = iwmf::open_onnx_session(argv[1]);
  const auto enrolled = embed(matcher, read_face(argv[2]));  // never purified, so no one enrols again
  const auto presented = read_face(argv[3]);

  const auto cosine = [&](const iwmf::Image<float>& face) {
    const auto own = embed(matcher, face);
    return dot(own, enrolled) / std::sqrt(dot(own, own) * dot(enrolled, enrolled));
  };
  const auto verdict = [&](double score) { return std::string(score > threshold ? "accepted" : "rejected"); };
  const auto decide = [&](const iwmf::Image<float>& face) { return verdict(cosine(face)); };
  std::cout.precision(2);

  const double bare = cosine(presented);
  std::cout << "No defence:    " << verdict(bare) << ", cosine " << bare << '\n';

  const iwmf::IwmfDiff purify(iwmf::builtin_network(), iwmf::IwmfDiffSettings::strong());
  const double guarded = cosine(purify(presented));
  std::cout << "Purified:      " << verdict(guarded) << ", cosine " << guarded << '\n';

  const auto vote = iwmf::majority_vote(purify, presented, decide, 9);
  std::cout << "Majority vote: " << vote.answer << ", by " << vote.votes << " of " << vote.draws << '\n';

  const iwmf::OneShot denoiser(iwmf::builtin_network(), {.sigma = 0.25});
  const auto certificate = iwmf::certify(denoiser, presented, decide, {.selection_draws = 20, .draws = 200});
  std::cout << "Certified:     " << certificate.answer.value_or("no answer") << ", within an L2 radius of "
            << certificate.radius << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
