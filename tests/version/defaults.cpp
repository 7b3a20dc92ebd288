// The minor version moves with the built-in weights, the presets and the default results. Each has a record here,
// which never changes once it is released.

#include <iwmf/c/iwmf.h>

#include <bit>
#include <fstream>
#include <iwmf/io/image.hpp>
#include <iwmf/io/method_json.hpp>
#include <iwmf/iwmf.hpp>
#include <support/catch.hpp>

namespace {

using nlohmann::json;

/// FNV-1a, a word at a time.
std::string weights_digest(std::optional<iwmf::Student> student) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const auto& [name, values] : iwmf::builtin_weights(student)) {
    for (const float value : values) digest = (digest ^ std::bit_cast<std::uint32_t>(value)) * 0x100000001b3;
  }
  return std::to_string(digest);
}

/// Eight values, spread over the image.
json sample_of(const iwmf::Image<float>& image) {
  json values;
  for (std::size_t i = 0; i < 8; ++i) {
    values.push_back(std::round(1e4 * image.data()[(2 * i + 1) * image.size() / 17]) / 1e4);
  }
  return values;
}

json present_defaults() {
  json record{{"weights", json::array({weights_digest({}), weights_digest(iwmf::Student::balanced),
                                       weights_digest(iwmf::Student::fast)})}};
  const iwmf::Image<float> face = iwmf::read_image(IWMF_ROOT "/examples/sample/face.png");
  for (const iwmf::MethodInfo& info : iwmf::methods()) {
    if (info.need == iwmf::ModelNeed::folder) continue;
    for (const auto& name : iwmf::preset_names) {
      const std::string preset(name);
      const auto method = iwmf::make_method({info.name, preset, {}}, iwmf::builtin_network());
      record["presets"][info.name + " " + preset] = iwmf::settings_json(method).dump();
    }
    const auto purify = iwmf::make_purifier(info.name, "", {}, iwmf::builtin_network());
    record["results"][info.name] = sample_of(purify(face, {.seed = 1}));
  }
  const auto purify = iwmf::make_purifier("", "", {}, iwmf::builtin_network());
  record["results"]["the default, on a large image"] = sample_of(purify(iwmf::resize(face, {480, 640}), {.seed = 1}));
  return record;
}

}  // namespace

TEST_CASE("the weights, the presets and the default results are those of this minor version") {
  const json present = present_defaults();
  const auto written = std::filesystem::absolute(IWMF_MINOR_VERSION ".json");
  std::ofstream(written) << present.dump(1) << '\n';
  INFO("If the change is meant, raise the minor version in include/iwmf/c/iwmf.h, and describe it in CHANGELOG.md.");
  INFO("Then run this again, and copy the new record from " << written.parent_path() << " to tests/version.");
  std::ifstream file(IWMF_ROOT "/tests/version/" IWMF_MINOR_VERSION ".json");
  REQUIRE(file.is_open());
  const json recorded = json::parse(file);

  CHECK(present.at("weights") == recorded.at("weights"));
  CHECK(json::diff(recorded.at("presets"), present.at("presets")).dump() == "[]");
  for (const auto& result : recorded.at("results").items()) {
    INFO(result.key());
    const std::vector<double> found = present.at("results").at(result.key());
    CHECK_THAT(found, Catch::Matchers::Approx(result.value().get<std::vector<double>>()).margin(2e-3));
  }
}

TEST_CASE("the changelog opens with this version") {
  std::ifstream changelog(IWMF_ROOT "/CHANGELOG.md");
  std::string line;
  while (std::getline(changelog, line) && !line.starts_with("## ")) {
  }
  CHECK(line == "## " IWMF_C_VERSION);
}
