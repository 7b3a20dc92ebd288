// The native U-Net against diffusers' own, on every instruction set.

#include <checkpoint/seeded.hpp>
#include <support/catch.hpp>

namespace {

void check_parity(const std::string& name, const iwmf::detail::checkpoint::Json& recorded) {
  static const auto outputs = seeded::read_references(IWMF_TEST_DATA "/checkpoints/networks/outputs.safetensors");
  const auto config = iwmf::detail::checkpoint::parse_unet_config(recorded.at("config"));
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) {
    CAPTURE(name, std::string(iwmf::name_of(set)));
    std::size_t parameters = 0;
    const auto reader = [&](const std::string& tensor, const std::vector<std::size_t>& shape) {
      std::vector<float> values = seeded::weight(tensor, shape);
      parameters += values.size();
      return values;
    };
    const iwmf::Unet network = iwmf::detail::make_cpu_unet(config, reader, {.instruction_set = set});
    CHECK(parameters == recorded.at("parameters").get<std::size_t>());
    CHECK(seeded::error(network, outputs.at(name), recorded.at("timestep").get<int>()) < 1e-3);
  }
}

auto parity_cases() {
  return iwmf::detail::checkpoint::read_json_file(IWMF_TEST_DATA "/checkpoints/networks/cases.json");
}

}  // namespace

TEST_CASE("small networks of many shapes match diffusers") {
  auto cases = parity_cases();
  cases.erase("cifar10");
  cases.erase("celeba_hq");
  REQUIRE(cases.size() >= 12);
  for (auto entry = cases.begin(); entry != cases.end(); ++entry) check_parity(entry.key(), *entry);
}

// Hidden, since they take minutes without optimisation or with sanitizers. CMake adds them to other builds.
TEST_CASE("the published architectures match diffusers at their full widths", "[.full_width]") {
  const auto cases = parity_cases();
  CHECK(cases.at("cifar10").at("parameters") == 35'746'307);
  CHECK(cases.at("celeba_hq").at("parameters") == 113'673'219);
  for (const char* name : {"cifar10", "celeba_hq"}) check_parity(name, cases.at(name));
}
