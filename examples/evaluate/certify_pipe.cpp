// Runs certify for a model that lives in another process.
//
//     certify-pipe HEIGHT WIDTH SIGMA DRAWS
//
// It reads an RGB image as raw floats. For each draw it writes the line "decide" and the draw's floats, and reads a
// line with a number. Its last line is the certified answer, or -1, and the radius.

#include <iostream>
#include <iwmf/iwmf.hpp>

namespace {

std::streamsize bytes_of(const iwmf::Image<float>& image) {
  return static_cast<std::streamsize>(image.size() * sizeof(float));
}

int ask(const iwmf::Image<float>& draw) {
  (std::cout << "decide\n").write(reinterpret_cast<const char*>(draw.data()), bytes_of(draw)).flush();
  int answer = 0;
  if (!(std::cin >> answer)) throw iwmf::Error("no decision came back");
  return answer;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw iwmf::Error("usage: certify-pipe HEIGHT WIDTH SIGMA DRAWS");
  auto image = iwmf::Image<float>::from_shape({std::stoul(argv[1]), std::stoul(argv[2]), 3});
  if (!std::cin.read(reinterpret_cast<char*>(image.data()), bytes_of(image))) throw iwmf::Error("the image is cut off");
  const int draws = std::stoi(argv[4]);
  const iwmf::OneShot denoiser(iwmf::builtin_network(), {.sigma = std::stod(argv[3])});
  const auto certificate =
      iwmf::certify(denoiser, image, ask, {.selection_draws = std::clamp(draws / 10, 1, 100), .draws = draws});
  std::cout << certificate.answer.value_or(-1) << ' ' << certificate.radius << '\n';
} catch (const std::exception& error) {
  std::cerr << "certify-pipe: " << error.what() << '\n';
  return 1;
}
