// .npy files through the command.

#include <cstring>

#include "purify/workspace.hpp"

namespace samples {

/// Multiples of 1/2048 from 0.5 to 1: every floating type holds them, and 8 bits do not.
static std::string items(const std::string& type, std::size_t count) {
  std::string data;
  for (const unsigned step : noise(1, count, 1, 1023).values) {
    const double value = 0.5 + step / 2048.0;
    if (type == "|u1") data += static_cast<char>(step);
    if (type == "<f2") data += little(0x3800 + step, 2);
    if (type == "<f4") data += raw<float>({static_cast<float>(value)});
    if (type == ">f4") data += big(0x3F000000 + (step << 13U), 4);
    if (type == "<f8") data += raw<double>({value});
  }
  return data;
}

template <class T>
static std::vector<T> values_of(const std::string& file) {
  std::vector<T> values((file.size() - 128) / sizeof(T));
  std::memcpy(values.data(), file.data() + 128, values.size() * sizeof(T));
  return values;
}

TEST_CASE("an array comes back in its own layout and type, with no rounding") {
  const Workspace here;
  const std::vector<std::pair<std::string, std::size_t>> shapes{
      {"5, 6", 30}, {"5, 6, 3", 90}, {"3, 5, 6", 90}, {"2, 5, 6, 3", 180}, {"2, 3, 5, 6", 180}};
  Arguments inputs;
  for (const std::string type : {"|u1", "<f2", "<f4", ">f4", "<f8"}) {
    for (const auto& [shape, size] : shapes) {
      for (const bool fortran : {false, true}) {
        inputs.push_back("in/" + std::to_string(inputs.size()) + ".npy");
        here.save(inputs.back(), npy(type, shape, items(type, size), fortran));
      }
    }
  }
  here.succeed(inputs + Arguments{"-o", "out"} + unchanged);
  CHECK((here.files("out") == here.files("in")));
}

TEST_CASE("the layout does not change the result, and each image has its own random numbers") {
  const Workspace here;
  const Pixels pixels = noise(7, 6, 3);
  const auto planar = [](const std::string& interleaved) {
    std::string planes(interleaved.size(), '\0');
    for (std::size_t i = 0; i < planes.size(); ++i) planes[i % 3 * 42 + i / 3] = interleaved[i];
    return planes;
  };
  const std::string image(pixels.values.begin(), pixels.values.end());
  here.save("last/a.npy", npy("|u1", "2, 7, 6, 3", image + image));
  here.save("first/a.npy", npy("|u1", "2, 3, 7, 6", planar(image) + planar(image)));
  here.succeed(Arguments{"last/a.npy", "-o", "last.npy", "--threads", "1"} + filtered);
  here.succeed(Arguments{"first/a.npy", "-o", "first.npy"} + filtered);
  const std::string one = here.file("last.npy").substr(128, 126);
  const std::string other = here.file("last.npy").substr(128 + 126);
  CHECK((one != image && one != other));
  CHECK((here.file("first.npy").substr(128) == planar(one) + planar(other)));
}

TEST_CASE("a doubtful array names the option that settles it") {
  const Workspace here;
  here.save("shape.npy", npy("|u1", "3, 5, 3", items("|u1", 45)));
  const Arguments shape = Arguments{"shape.npy", "-o", "out.png"} + unchanged;
  CHECK_THAT(here.refusal(1, shape), mentions("ambiguous") && mentions("--layout"));
  here.succeed(shape + Arguments{"--layout", "chw"});
  CHECK(here.png("out.png").height == 5);

  const std::vector<float> values{-1, -0.5F, 0.25F, 1};
  here.save("range.npy", npy("<f4", "2, 2", raw(values)));
  const Arguments range = Arguments{"range.npy", "-o", "out.npy"} + unchanged;
  CHECK_THAT(here.refusal(1, range), mentions("outside [0, 1]") && mentions("--range"));
  here.succeed(range + Arguments{"--range", "-1,1"});
  CHECK(values_of<float>(here.file("out.npy")) == values);
}

TEST_CASE("a batch can be shrunk, but not written as one picture") {
  const Workspace here;
  here.save("a.npy", npy("|u1", "2, 1, 8, 12", std::string(96, 'a') + std::string(96, 'b')));
  here.succeed(Arguments{"a.npy", "-o", "b.npy", "--max-size", "6"} + unchanged);
  CHECK(here.file("b.npy") == npy("|u1", "2, 1, 4, 6", std::string(24, 'a') + std::string(24, 'b')));
  CHECK_THAT(here.refusal(1, Arguments{"a.npy", "-o", "b.png"} + unchanged), mentions("needs a .npy output"));
}

}  // namespace samples
