// A-VAE and PIN on the seeded model folders of make_fixtures.py, against PyTorch.

#include <iwmf/io/autoencoders.hpp>
#include <support/catch.hpp>
#include <support/values.hpp>

namespace {

double supplied_noise(const iwmf::NoiseAddress& at) {
  return 1.5 * std::sin(1.3 * static_cast<double>(at.position) + 2.1 * at.step);
}

template <class P>
double distance_from(const P& purifier, const char* expected) {
  return support::largest_difference(
      purifier.batch(iwmf::read_npy(IWMF_TEST_DATA "/onnx/face.npy"), {.noise = supplied_noise}),
      iwmf::read_npy(expected));
}

}  // namespace

TEST_CASE("A-VAE matches PyTorch") {
  const auto model = iwmf::load_avae(IWMF_TEST_DATA "/onnx/avae");
  CHECK(model.shrink() == 4);
  CHECK(distance_from(iwmf::Avae(model, {.candidates = 7}), IWMF_TEST_DATA "/onnx/avae.npy") < 1e-4);
  CHECK(distance_from(iwmf::Avae(model, {.candidates = 1}), IWMF_TEST_DATA "/onnx/avae.npy") > 1e-3);
}

TEST_CASE("PIN matches PyTorch") {
  const char* folder = IWMF_TEST_DATA "/onnx/pin";
  const iwmf::Pin pin(iwmf::load_eigenfaces(folder), iwmf::load_pin_agent(folder));
  CHECK(distance_from(pin, IWMF_TEST_DATA "/onnx/pin.npy") < 1e-4);
}

TEST_CASE("a folder of the other kind gets the command that makes the right one") {
  CHECK_THROWS_WITH(iwmf::load_avae(IWMF_TEST_DATA "/onnx/pin"), mentions("iwmf-train avae"));
  CHECK_THROWS_WITH(iwmf::load_pin_agent(IWMF_TEST_DATA "/onnx/avae"), mentions("iwmf-train pin"));
}

TEST_CASE("a folder or a file that holds the wrong thing is a bad model") {
  const auto bad_model = Catch::Matchers::Predicate<iwmf::Error>(
      [](const iwmf::Error& error) { return error.kind() == iwmf::ErrorKind::bad_model; });
  CHECK_THROWS_MATCHES(iwmf::load_avae(IWMF_TEST_DATA "/onnx/pin"), iwmf::Error, bad_model);
  CHECK_THROWS_MATCHES(iwmf::load_eigenfaces(IWMF_TEST_DATA "/onnx/avae"), iwmf::Error, bad_model);
  CHECK_THROWS_MATCHES(iwmf::open_onnx_session(IWMF_TEST_DATA "/onnx/face.npy"), iwmf::Error, bad_model);
  CHECK_THROWS_MATCHES(iwmf::OnnxAgent(iwmf::open_onnx_session(IWMF_TEST_DATA "/onnx/any_size.onnx")), iwmf::Error,
                       bad_model);
}
