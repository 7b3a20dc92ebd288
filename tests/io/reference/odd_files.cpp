#include "io/checks.hpp"
#include "io/reference/oddities.hpp"

namespace samples {

TEST_CASE("what viewers honour or pass over gives the same image as a clean file") {
  for (const Oddity& oddity : oddities()) {
    CAPTURE(oddity.name);
    CHECK(same(decode(oddity.file), decode(oddity.clean)));
  }
}

TEST_CASE("a file that cannot be read is refused with its true cause") {
  for (const Refusal& refusal : refusals()) CHECK_THROWS_WITH(decode(refusal.file), mentions(refusal.cause));
  std::string padded = libjpeg_write(noise(33, 41, 3), {.restart_interval = 2});
  CHECK_THROWS_WITH(decode(padded.insert(padded.find("\xFF\xD1"), 20, '\0')), mentions("stray bytes"));
}

TEST_CASE("the odd files that people have reported read as the picture that they show") {
  const fs::path folder = IWMF_TEST_DATA "/pictures";
  const Pixels expected = libpng_read(load(folder / "expected.png"));
  for (const auto& entry : fs::directory_iterator(folder / "odd")) {
    if (entry.path().extension() == ".webp") continue;
    CAPTURE(entry.path());
    const std::vector<std::uint8_t> bytes = iwmf::to_bytes(iwmf::read_image(entry.path()));
    const Pixels read = opaque({32, 48, bytes.size() / 32 / 48, 255, {bytes.begin(), bytes.end()}});
    CHECK(gap(image_of(read), expected).mean <= (entry.path().extension() == ".jpg" ? 2 : 0.01));
  }
}

}  // namespace samples
