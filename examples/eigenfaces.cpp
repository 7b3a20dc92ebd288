// Makes a model folder for `purify --method pin --agent top` from aligned faces, with no training and no Python.
//
//     eigenfaces faces/ my-pin

#include <iostream>
#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/io/image.hpp>
#include <set>

constexpr iwmf::Size size{112, 112};

/// In grey or colour, with or without alpha.
void add_with_mirror_image(const iwmf::Image<float>& face, std::vector<float>& values) {
  for (const bool mirrored : {false, true}) {
    for (std::size_t i = 0; i < size.height * size.width * 3; ++i) {
      const std::size_t x = i / 3 % size.width;
      values.push_back(face(i / 3 / size.width, mirrored ? size.width - 1 - x : x, face.shape(2) < 3 ? 0 : i % 3));
    }
  }
}

int main(int argc, char** argv) try {
  if (argc != 3) throw iwmf::Error("usage: eigenfaces FACES MODEL_FOLDER");
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(argv[1])) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.insert(entry.path());
  }
  std::vector<float> values;
  for (const auto& file : files) {
    try {
      add_with_mirror_image(iwmf::resize(iwmf::read_image(file), size), values);
    } catch (const iwmf::Error& error) {
      std::cerr << "skipped " << error.what() << '\n';
    }
  }
  auto faces =
      iwmf::Batch<float>::from_shape({values.size() / (size.height * size.width * 3), size.height, size.width, 3});
  std::copy(values.begin(), values.end(), faces.data());

  const auto eigenfaces = iwmf::fit_eigenfaces(faces);
  iwmf::save_eigenfaces(argv[2], eigenfaces);
  std::cout << eigenfaces.count() << " eigenfaces from " << faces.shape(0) / 2 << " faces\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
