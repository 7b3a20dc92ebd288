// What a C++ program makes of an image, for the Python package to match.
//
//     python_reference METHOD PRESET HEIGHT WIDTH ORDER SEED ID [THREADS] < bytes > bytes
//
// With THREADS, it purifies the image again for each further byte that it reads, and writes the seconds as a line.

#include <benchmarks/timing.hpp>
#include <iostream>
#include <iwmf/core/bytes.hpp>
#include <iwmf/methods/method.hpp>
#include <iwmf/networks/builtin.hpp>
#include <map>

int main(int argc, char** argv) try {
  if (argc < 8) throw iwmf::Error("usage: python_reference METHOD PRESET HEIGHT WIDTH ORDER SEED ID [THREADS]");
  using enum iwmf::ChannelOrder;
  const std::map<std::string, std::pair<iwmf::ChannelOrder, std::size_t>> orders{
      {"grey", {grey, 1}}, {"grey_alpha", {grey_alpha, 2}}, {"rgb", {rgb, 3}}, {"bgr", {bgr, 3}}, {"bgra", {bgra, 4}}};
  const auto [order, channels] = orders.at(argv[5]);
  const iwmf::ByteLayout layout{std::stoul(argv[3]), std::stoul(argv[4]), order};
  const iwmf::RunOptions options{
      .seed = std::stoull(argv[6]), .image_ids = {std::stoull(argv[7])}, .threads = argc > 8 ? std::stoul(argv[8]) : 0};
  const auto purify = iwmf::make_purifier(argv[1], argv[2], {}, iwmf::builtin_network());

  std::vector<std::uint8_t> given(layout.height * layout.width * channels), purified(given.size());
  const auto size = static_cast<std::streamsize>(given.size());
  if (!std::cin.read(reinterpret_cast<char*>(given.data()), size)) throw iwmf::Error("the image is cut off");
  const auto call = [&] { iwmf::to_bytes(purify(iwmf::from_bytes(given, layout), options), purified, layout); };
  call();
  std::cout.write(reinterpret_cast<const char*>(purified.data()), size);
  while (std::cin.get() != EOF) std::cout << bench::seconds_of(call) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
