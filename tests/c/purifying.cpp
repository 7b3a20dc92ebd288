// With one seed, C gives the bytes of C++.

#include <c/handles.hpp>
#include <iwmf/core/bytes.hpp>
#include <iwmf/io/models.hpp>
#include <iwmf/methods/method.hpp>
#include <iwmf/purifiers/iwmf_diff.hpp>
#include <nlohmann/json.hpp>

using namespace handles;

namespace {

Bytes square_from_cpp(const iwmf::AnyPurifier<float>& purifier, const iwmf::RunOptions& options) {
  return iwmf::to_bytes(purifier(iwmf::from_bytes(square(), {side, side}), options));
}

nlohmann::json settings_of(const Purifier& purifier) {
  const char* json = nullptr;
  REQUIRE(iwmf_purifier_settings(purifier.get(), &json) == IWMF_OK);
  return nlohmann::json::parse(json);
}

/// `places` says where red, green, blue and alpha are in a pixel. The buffer ends with its last pixel.
template <class Value, class Purify>
void check_layout(Purify purify, iwmf_order order, const std::vector<std::size_t>& places, std::size_t padding) {
  constexpr std::size_t height = 7, width = 10;
  const std::size_t channels = places.size(), stride = width * channels + padding;
  const auto laid_out = [&](const iwmf::Image<float>& image, Value filling) {
    std::vector<Value> buffer(height * stride - padding, filling);
    for (std::size_t i = 0; i < image.size(); ++i) {
      const float value = image.data()[i];
      buffer[i / channels / width * stride + i / channels % width * channels + places[i % channels]] =
          static_cast<Value>(sizeof(Value) == 1 ? std::floor(value * 255 + 0.5F) : value);
    }
    return buffer;
  };
  auto image = iwmf::Image<float>::from_shape({height, width, channels});
  const Bytes levels = random_bytes(image.size());
  for (std::size_t i = 0; i < image.size(); ++i) image.data()[i] = static_cast<float>(levels[i]) / 255;
  const iwmf::Image<float> expected = iwmf::make_purifier("iwmf")(image, {.seed = 3});

  const Purifier purifier = create("iwmf");
  std::vector<Value> in = laid_out(image, 77), out(in.size(), 99);
  const auto purify_into = [&](std::vector<Value>& target) {
    return purify(purifier.get(), in.data(), target.data(), height, width, order,
                  padding == 0 ? 0 : stride * sizeof(Value), seeded(3).get());
  };
  REQUIRE(purify_into(out) == IWMF_OK);
  CHECK(out == laid_out(expected, 99));
  CHECK(in == laid_out(image, 77));
  REQUIRE(purify_into(in) == IWMF_OK);
  CHECK(in == laid_out(expected, 77));
}

}  // namespace

TEST_CASE("the methods are the registry's, and each gives the bytes of C++") {
  const char* const* names = nullptr;
  std::size_t count = 0;
  REQUIRE(iwmf_methods(&names, &count) == IWMF_OK);
  const std::vector<iwmf::MethodInfo> methods = iwmf::methods();
  REQUIRE(count == methods.size());
  for (std::size_t i = 0; i < count; ++i) {
    CAPTURE(names[i]);
    CHECK(names[i] == methods[i].name);
    if (methods[i].need == iwmf::ModelNeed::folder) continue;
    CHECK(purify_square(create(names[i]), seeded(7)) ==
          square_from_cpp(iwmf::make_purifier(names[i], "", {}, iwmf::builtin_network()), {.seed = 7}));
  }
}

TEST_CASE("the defaults, presets and settings are those of the C++ classes") {
  const iwmf::Unet network = iwmf::builtin_network();
  const Bytes usual = square_from_cpp(iwmf::IwmfDiff(network), {.seed = 7});
  CHECK(purify_square(create(nullptr), seeded(7)) == usual);
  CHECK(purify_square(create("", "", "builtin", 0, ""), seeded(7)) == usual);

  auto settings = iwmf::IwmfDiffSettings::strong();
  settings.sigma = 0.05;
  settings.steps = 2;
  const Purifier purifier = create("iwmf-diff", " sigma=0.05\t steps=2\r\n", nullptr, 0, "strong");
  CHECK(purify_square(purifier, seeded(7)) == square_from_cpp(iwmf::IwmfDiff(network, settings), {.seed = 7}));
  CHECK(settings_of(purifier).at("sigma") == 0.05);
  CHECK(settings_of(purifier).at("steps") == 2);
  CHECK(settings_of(create("iwmf,one-shot", "lambda=0.25")).at("stages").at(0).at("lambda") == 0.25);
}

TEST_CASE("the seed and the image id choose the random numbers, and the threads do not") {
  const Purifier purifier = create(nullptr);
  const Options options = seeded(UINT64_MAX);
  const Bytes first = purify_square(purifier, options);
  REQUIRE(iwmf_options_set_threads(options.get(), 1) == IWMF_OK);
  CHECK(purify_square(purifier, options) == first);
  REQUIRE(iwmf_options_set_image_id(options.get(), 1ULL << 40U) == IWMF_OK);
  CHECK(purify_square(purifier, options) != first);
  CHECK(purify_square(purifier, options) ==
        square_from_cpp(iwmf::IwmfDiff(iwmf::builtin_network()), {.seed = UINT64_MAX, .image_ids = {1ULL << 40U}}));
  CHECK(purify_square(purifier, nullptr) != purify_square(purifier, nullptr));
}

TEST_CASE("every order works, in bytes and floats, with padding and in place") {
  const std::vector<std::pair<iwmf_order, std::vector<std::size_t>>> orders{
      {IWMF_RGB, {0, 1, 2}},     {IWMF_BGR, {2, 1, 0}}, {IWMF_RGBA, {0, 1, 2, 3}},
      {IWMF_BGRA, {2, 1, 0, 3}}, {IWMF_GREY, {0}},      {IWMF_GREY_ALPHA, {0, 1}}};
  for (const auto& [order, places] : orders) {
    for (const std::size_t padding : {0U, 5U}) {
      check_layout<std::uint8_t>(iwmf_purify_bytes, order, places, padding);
      check_layout<float>(iwmf_purify_floats, order, places, padding);
    }
  }
}

TEST_CASE("a checkpoint opens by its path, at its own size or at any") {
  const auto from_cpp = [](bool any_size) {
    const iwmf::Unet network = iwmf::load_unet(checkpoint, {.any_size = any_size});
    return square_from_cpp(iwmf::make_purifier("one-shot", "", {}, network), {.seed = 7});
  };
  REQUIRE(from_cpp(false) != from_cpp(true));
  CHECK(purify_square(create("one-shot", nullptr, checkpoint), seeded(7)) == from_cpp(false));
  CHECK(purify_square(create("one-shot", nullptr, checkpoint, IWMF_ANY_SIZE), seeded(7)) == from_cpp(true));
}

TEST_CASE("the flag for int16 gives that precision's bytes") {
  const iwmf::Unet network = iwmf::builtin_network({.precision = iwmf::Precision::int16});
  const Bytes got = purify_square(create("one-shot", nullptr, nullptr, IWMF_PRECISION_INT16), seeded(7));
  CHECK(got == square_from_cpp(iwmf::make_purifier("one-shot", "", {}, network), {.seed = 7}));
}

TEST_CASE("a model folder opens, and its ONNX files where the build has the runtime") {
  const auto models = iwmf::open_models(iwmf::ModelNeed::folder, pin_folder);
  const Bytes top = purify_square(create("pin", "agent=top keep=2", pin_folder), seeded(7));
  CHECK(top == square_from_cpp(iwmf::make_purifier("pin", "", {{"agent", "top"}, {"keep", "2"}}, models), {.seed = 7}));
#if WITH_ONNX
  CHECK(purify_square(create("pin", "agent=learned", pin_folder), seeded(7)) != top);
#else
  CHECK_THROWS_WITH(create("pin", "agent=learned", pin_folder), mentions("IWMF_WITH_ONNX"));
#endif
}

TEST_CASE("the library says its version and its kernels") {
  CHECK(iwmf_version() == std::string(IWMF_PROJECT_VERSION));
  const char* name = nullptr;
  REQUIRE(iwmf_instruction_set(&name) == IWMF_OK);
  CHECK(std::string(name) == std::string(iwmf::name_of(iwmf::available_instruction_sets().back())));
}
