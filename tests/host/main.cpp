// The library inside someone else's program, whose flags and static objects are not ours to choose.
//
//     host write FILE     saves results, from a build with plain flags
//     host compare FILE   fails unless this build agrees with them, and notices every NaN

#include <bit>
#include <cstdlib>
#include <iostream>
#include <iwmf/guard/guard.hpp>
#include <iwmf/io/npy.hpp>
#include <iwmf/iwmf.hpp>

namespace {

void require(bool met, const std::string& what) {
  if (met) return;
  std::cerr << "wrong: " << what << '\n';
  std::_Exit(1);
}

iwmf::Image<float> pattern() {
  auto image = iwmf::Image<float>::from_shape({24, 24, 3});
  for (std::size_t i = 0; i < image.size(); ++i) image.data()[i] = static_cast<float>(i * 7 % 251) / 250;
  std::fill_n(image.data(), image.size() / 3, 1.0F);  // white must not round to more
  return image;
}

iwmf::Image<float> purified() { return iwmf::IwmfDiff(iwmf::builtin_network())(pattern(), {.seed = 1}); }

/// Made before anything of the library's, so destroyed after it.
struct LastToGo {
  iwmf::Image<float> expected;
  ~LastToGo() { require(expected.size() == 0 || purified() == expected, "a call from a static object's destructor"); }
} last_to_go;

/// The noise is the output here, so this tests the random numbers themselves.
iwmf::Image<float> noised() {
  const auto no_noise = iwmf::make_network([](iwmf::Batch<float> x, int) { return x.fill(0), x; });
  return iwmf::OneShot(no_noise)(pattern(), {.seed = 2});
}

iwmf::Batch<float> results() {
  const std::array images{purified(), noised(), iwmf::Iwmf({.lambda = 2, .window = 7})(pattern(), {.seed = 3})};
  auto batch = iwmf::Batch<float>::from_shape({images.size(), 24, 24, 3});
  float* to = batch.data();
  for (const auto& image : images) to = std::copy_n(image.data(), image.size(), to);
  return batch;
}

template <class Call>
void require_refusal(const std::string& what, const Call& call) {
  try {
    call();
  } catch (const iwmf::Error&) {
    return;
  }
  require(false, "NaN went unnoticed in " + what);
}

/// The model's embedding is an image's first values, times `factor`.
void check_that_a_guard_fails_closed(float bad) {
  float factor = 1;
  const auto model = [&](const iwmf::Batch<float>& images) {
    auto outputs = iwmf::ModelOutputs::from_shape({images.shape(0), 2});
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs.data()[i] = factor * images(i / 2, 0, 0, i % 2);
    return outputs;
  };
  const iwmf::Iwmf purifier({.lambda = 0});
  const iwmf::Image<float> photo = pattern();
  std::vector photos(4, photo);
  for (std::size_t i = 0; i < photos.size(); ++i)
    photos[i](0, 0, 0) = 0.3F * static_cast<float>(i), photos[i](0, 0, 1) = 0.5F;
  iwmf::Calibration lax =
      iwmf::Guard(model, purifier).calibrated(photos, {.false_alarms = 0.5, .embeddings = true}).calibration();
  lax.agreement_threshold = -1;
  lax.verification = {-1, -1, {}, {}, iwmf::Calibration::Tail{-1, 0}, iwmf::Calibration::Usability{0, 9}};
  const iwmf::Guard guard(model, purifier, lax);
  const std::vector<float> enrolled = guard.enrol(photo);
  require(guard.verify(photo, enrolled).accepted, "a guard's verdict");

  require_refusal("a template", [&] { return guard.verify(photo, std::vector{bad, bad}); });
  factor = bad;
  require_refusal("an embedding", [&] { return guard.verify(photo, enrolled); });
}

void check_that_nan_is_noticed(const std::string& spare_file) {
  const volatile std::uint32_t bits = 0x7FC00000;
  const auto nan = std::bit_cast<float>(std::uint32_t{bits});
  for (const std::size_t place : {std::size_t{5}, pattern().size() - 1}) {
    iwmf::Image<float> image = pattern();
    image.data()[place] = nan;
    require_refusal("a pixel", [&] { iwmf::Iwmf()(image); });
    require_refusal("an array", [&] { return iwmf::write_npy(spare_file, image), iwmf::read_npy(spare_file); });
  }
  const auto broken = iwmf::make_network([&](iwmf::Batch<float> x, int) { return x.fill(nan), x; });
  require_refusal("a network's output", [&] { iwmf::OneShot{broken}(pattern()); });
  require_refusal("a setting", [&] { iwmf::Iwmf({.lambda = nan}); });
  require_refusal("a strength", [&] { iwmf::purifying_timesteps({}, nan); });
  require_refusal("a schedule", [&] { iwmf::Schedule({0.1, nan}); });
  for (const float bad : {nan, std::bit_cast<float>(bits & 0x7F800000U), 0.0F}) check_that_a_guard_fails_closed(bad);
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 3, "usage: host write|compare FILE");
  last_to_go.expected = purified();
  const iwmf::Batch<float> own = results();
  if (std::string_view(argv[1]) == "write") {
    iwmf::write_npy(argv[2], own);
    return 0;
  }
  const iwmf::Batch<float> plain = iwmf::read_npy(argv[2]);
  require(plain.shape() == own.shape(), "the shape");
  for (std::size_t i = 0; i < own.size(); ++i) {
    require(std::abs(own.data()[i] - plain.data()[i]) < 1e-3F, "value " + std::to_string(i));
  }
  check_that_nan_is_noticed(std::string(argv[2]) + ".nan.npy");
}
