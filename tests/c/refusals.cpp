// Each failure has its status and one line, and changes nothing.

#include <c/handles.hpp>
#include <cmath>
#include <iwmf/io/files/names.hpp>

using namespace handles;

namespace {

/// The message, if the status is the expected one.
std::string said(iwmf_status expected, iwmf_status status) {
  return status == expected ? iwmf_last_error() : "the status is " + std::to_string(status);
}

std::string refusal(iwmf_status expected, const char* method, const char* settings = nullptr,
                    const char* model = nullptr, unsigned flags = 0, const char* preset = nullptr) {
  const Purifier earlier = create("iwmf");
  iwmf_purifier* purifier = earlier.get();
  const iwmf_status status = iwmf_purifier_create_with_flags(method, preset, settings, model, flags, &purifier);
  CHECK(purifier == nullptr);
  return said(expected, status);
}

}  // namespace

TEST_CASE("a wrong or unused setting is refused") {
  CHECK_THAT(refusal(IWMF_BAD_SETTING, "blur"), mentions("iwmf-diff") && mentions("'blur'"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, nullptr, nullptr, 0, "mild"), mentions("'mild'"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, "sigma=-1"), mentions("sigma must be between"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, "sigma="), mentions("sigma must be a number"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, "sigma=0.1,steps=2"), mentions("'0.1,steps=2'"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, "sigma = 0.1"), mentions("name=value") && mentions("'sigma'"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, "=0.1"), mentions("name=value"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, "iwmf", "sigma=0.1"), mentions("sigma is not used"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, "iwmf", nullptr, checkpoint), mentions("uses no model"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, "iwmf", nullptr, nullptr, IWMF_ANY_SIZE), mentions("IWMF_ANY_SIZE needs"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, nullptr, nullptr, 4), mentions("flags"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, "iwmf", nullptr, nullptr, IWMF_PRECISION_INT16), mentions("INT16 needs"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, nullptr, nullptr, ""), mentions("empty"));
  CHECK_THAT(refusal(IWMF_BAD_SETTING, "pin"), mentions("model folder"));
}

TEST_CASE("a model that cannot be used is named") {
  CHECK_THAT(refusal(IWMF_BAD_MODEL, nullptr, nullptr, IWMF_TEST_DATA "/vectors/x.npy"), mentions("x.npy"));
  CHECK_THAT(refusal(IWMF_BAD_MODEL, nullptr, nullptr, "absent \xE9.pt"), mentions("absent \\xe9.pt"));
}

TEST_CASE("a message is one line of UTF-8, and keeps both its ends") {
  CHECK_THAT(refusal(IWMF_BAD_SETTING, "a\nb\xFF"), mentions("'a\\x0ab\\xff'"));
  for (std::string name : {"", "a", "ab", "abc"}) {
    for (int i = 0; i < 2000; ++i) name += "\xF0\x9F\x99\x82";
    const std::string message = refusal(IWMF_BAD_SETTING, (name + name.substr(0, name.size() % 4) + "end").c_str());
    CHECK((message.starts_with("method must be") && message.ends_with("end'") && message.size() < 2048));
    CHECK(iwmf::io::printable(message) == message);
  }
}

TEST_CASE("NULL is an error, but not to destroy, which leaves the message") {
  const Purifier purifier = create("iwmf");
  const char* text = nullptr;
  const char* const* names = nullptr;
  std::size_t count = 0;
  std::uint8_t byte = 0;
  float value = 0;
  const auto check = [](iwmf_status status, const std::string& name) {
    CHECK(said(IWMF_BAD_INPUT, status) == "the argument '" + name + "' must not be NULL");
  };
  check(iwmf_instruction_set(nullptr), "name");
  check(iwmf_methods(nullptr, &count), "names");
  check(iwmf_methods(&names, nullptr), "count");
  check(iwmf_purifier_create(nullptr, nullptr, nullptr, nullptr, nullptr), "purifier");
  check(iwmf_purifier_settings(nullptr, &text), "purifier");
  check(iwmf_purifier_settings(purifier.get(), nullptr), "json");
  check(iwmf_purify_bytes(nullptr, &byte, &byte, 1, 1, IWMF_GREY, 0, nullptr), "purifier");
  check(iwmf_purify_bytes(purifier.get(), nullptr, &byte, 1, 1, IWMF_GREY, 0, nullptr), "in");
  check(iwmf_purify_bytes(purifier.get(), &byte, nullptr, 1, 1, IWMF_GREY, 0, nullptr), "out");
  check(iwmf_purify_floats(nullptr, &value, &value, 1, 1, IWMF_GREY, 0, nullptr), "purifier");
  check(iwmf_purify_floats(purifier.get(), nullptr, &value, 1, 1, IWMF_GREY, 0, nullptr), "in");
  check(iwmf_purify_floats(purifier.get(), &value, nullptr, 1, 1, IWMF_GREY, 0, nullptr), "out");
  check(iwmf_options_create(nullptr), "options");
  check(iwmf_options_set_seed(nullptr, 1), "options");
  check(iwmf_options_set_image_id(nullptr, 1), "options");
  check(iwmf_options_set_threads(nullptr, 1), "options");
  check(iwmf_options_set_stop(nullptr, nullptr, nullptr), "options");
  CHECK(iwmf_purifier_destroy(nullptr) == IWMF_OK);
  CHECK(iwmf_options_destroy(nullptr) == IWMF_OK);
  CHECK_THAT(iwmf_last_error(), mentions("'options'"));
}

TEST_CASE("a layout that cannot be is refused before any pixel is read") {
  const Purifier purifier = create("iwmf");
  const auto check = [&](std::size_t height, std::size_t width, iwmf_order order, std::size_t stride, const char* why) {
    std::uint8_t byte = 0;
    float value = 0;
    CHECK_THAT(said(IWMF_BAD_INPUT, iwmf_purify_bytes(purifier.get(), &byte, &byte, height, width, order, stride, {})),
               mentions(why));
    CHECK_THAT(
        said(IWMF_BAD_INPUT, iwmf_purify_floats(purifier.get(), &value, &value, height, width, order, stride, {})),
        mentions(why));
  };
  check(0, 4, IWMF_RGB, 0, "empty");
  check(4, 0, IWMF_RGB, 0, "empty");
  check(4, 4, 6, 0, "order");
  check(4, 4, -1, 0, "order");
  check(4, 4, IWMF_RGB, 11, "overlap");
  check(SIZE_MAX, 4, IWMF_RGB, 0, "too large");
  check(1, SIZE_MAX / 3 + 1, IWMF_RGB, 0, "too large");
  check(SIZE_MAX / 4 + 1, 1, IWMF_GREY, 0, "too large");
  check(1ULL << 32U, 1ULL << 32U, IWMF_GREY, 0, "too large");
  check(2, 4, IWMF_RGB, SIZE_MAX - 47, "too large");
  check(5, 4, IWMF_RGB, SIZE_MAX / 4 + 1, "too large");
  float value = 0;
  CHECK_THAT(said(IWMF_BAD_INPUT, iwmf_purify_floats(purifier.get(), &value, &value, 2, 1, IWMF_GREY, 6, nullptr)),
             mentions("inside a float"));
#ifndef SANITIZED  // a sanitizer's allocator ends the process instead
  CHECK_THAT(said(IWMF_OUT_OF_MEMORY,
                  iwmf_purify_floats(purifier.get(), &value, &value, 1U << 29U, 1U << 29U, IWMF_GREY, 0, nullptr)),
             mentions("memory"));
#endif
}

TEST_CASE("floats outside [0, 1] are refused, and nothing is written") {
  for (const float wrong : {255.0F, -0.1F, NAN}) {
    std::vector<float> in(16, 0.5F), out(16, 9);
    in[6] = wrong;
    const iwmf_status status = iwmf_purify_floats(create("iwmf").get(), in.data(), out.data(), 4, 4, IWMF_GREY, 0, {});
    CHECK_THAT(said(IWMF_BAD_INPUT, status), mentions("row 1, column 2"));
    CHECK(out == std::vector<float>(16, 9));
  }
}

TEST_CASE("a callback stops a call, which writes nothing") {
  const Purifier purifier = create(nullptr);
  const Options options = seeded(7);
  Bytes bytes = square();
  const auto purify = [&](int (*stop)(void*), void* data) {
    REQUIRE(iwmf_options_set_stop(options.get(), stop, data) == IWMF_OK);
    return iwmf_purify_bytes(purifier.get(), bytes.data(), bytes.data(), side, side, IWMF_RGB, 0, options.get());
  };
  int polls = 0;
  CHECK_THAT(said(IWMF_STOPPED, purify([](void* count) { return int{++*static_cast<int*>(count) >= 3}; }, &polls)),
             mentions("stopped"));
  CHECK(polls >= 3);
  CHECK(said(IWMF_UNEXPECTED, purify([](void*) -> int { throw std::logic_error("mine"); }, nullptr)) == "mine");
  CHECK_THAT(said(IWMF_UNEXPECTED, purify([](void*) -> int { throw 1; }, nullptr)), mentions("unknown type"));
  CHECK(bytes == square());
  CHECK(purify(nullptr, nullptr) == IWMF_OK);
  CHECK(bytes == purify_square(purifier, seeded(7)));
}
