// What iwmf.hpp offers by itself, and the headers that the manual named. It comes first in its program.

#include <iwmf/iwmf.hpp>

namespace released::in_iwmf_hpp {

using iwmf::AnyNetwork, iwmf::AnyPurifier, iwmf::Autoencoder, iwmf::Avae, iwmf::AvaeSettings, iwmf::Batch,
    iwmf::ByteLayout, iwmf::Certificate, iwmf::CertifySettings, iwmf::Chain, iwmf::ChannelOrder, iwmf::Codes,
    iwmf::Context, iwmf::Convention, iwmf::ConvertedNetwork, iwmf::Corner, iwmf::Ddim, iwmf::DdimPurifier, iwmf::Ddpm,
    iwmf::DdpmPurifier, iwmf::Ddrm, iwmf::DdrmPurifier, iwmf::Degradation, iwmf::DiffPure, iwmf::Encoding, iwmf::Error,
    iwmf::Identity, iwmf::Image, iwmf::InstructionSet, iwmf::Iwmf, iwmf::IwmfDiff, iwmf::MeanOfDraws, iwmf::OneShot,
    iwmf::Purifier, iwmf::ReverseSde, iwmf::RunOptions, iwmf::Schedule, iwmf::ScoreNetwork, iwmf::Scratch,
    iwmf::Stopped, iwmf::Unet, iwmf::Vote, iwmf::VpSde, iwmf::apply_windows, iwmf::available_cpus,
    iwmf::available_instruction_sets, iwmf::builtin_network, iwmf::certify, iwmf::degrade, iwmf::from_bytes,
    iwmf::majority_vote, iwmf::make_network, iwmf::network_calls, iwmf::pseudo_inverse, iwmf::purifying_timesteps,
    iwmf::resize, iwmf::sampling_timesteps, iwmf::to_bytes, iwmf::to_image_range,
    iwmf::to_network_range;  // NOLINT(misc-unused-using-decls)

}  // namespace released::in_iwmf_hpp

#include <iwmf/core/fields.hpp>
#include <iwmf/core/purifier.hpp>
#include <iwmf/diffusion/degradation.hpp>
#include <iwmf/diffusion/degradations.hpp>
#include <iwmf/guard/guard.hpp>
#include <iwmf/io/calibration.hpp>
#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/io/image.hpp>
#include <iwmf/io/method_json.hpp>
#include <iwmf/io/model_files.hpp>
#include <iwmf/io/models.hpp>
#include <iwmf/io/network_settings.hpp>
#include <iwmf/io/npy.hpp>
#include <iwmf/purifiers/avae.hpp>

#include "checks.hpp"

TEST_CASE("the CMake options and targets") { CHECK_THAT(IWMF_MISSING_FROM_CMAKE, Catch::Matchers::Equals("")); }

TEST_CASE("images and bytes") {
  using namespace iwmf;
  static_assert(std::same_as<Image<>, xt::xtensor<float, 3>> && std::same_as<Batch<>, xt::xtensor<float, 4>>);
  static_assert(std::same_as<Shape, std::array<std::size_t, 3>> && std::same_as<Timesteps, std::vector<int>>);
  static_assert(std::same_as<Codes<double>, xt::xtensor<double, 2>>);
  const std::vector<std::uint8_t> bytes{0, 51, 255, 102};
  for (const ChannelOrder order : {ChannelOrder::rgb, ChannelOrder::bgr, ChannelOrder::rgba, ChannelOrder::bgra,
                                   ChannelOrder::grey, ChannelOrder::grey_alpha}) {
    std::vector<std::uint8_t> back = {9, 51, 255, 102};
    to_bytes(from_bytes(bytes, {1, 1, order}), back, {1, 1, order});
    CHECK(back == bytes);
  }
  CHECK(to_bytes(from_bytes<double>(bytes, {1, 1, ChannelOrder::bgr})) == std::vector<std::uint8_t>{255, 51, 0});
  released::check_as_released("resize", resize(released::picture(), {5, 11}));
  released::check_as_released("to_network_range", to_network_range(released::picture()));
  released::check_as_released("to_image_range", to_image_range(released::pictures()));
  const std::vector<Corner> corners{{0, 0}, {1, 1}, {5, 5}};
  released::check_as_released("apply_windows", apply_windows(released::picture(), 3, corners));
}

TEST_CASE("errors, contexts and processors") {
  using namespace iwmf;
  static_assert(std::derived_from<Error, std::runtime_error> && std::derived_from<Stopped, Error>);
  static_assert(std::constructible_from<Error, const char*> && std::constructible_from<Error, std::string> &&
                std::default_initializable<Stopped>);
  CHECK_THROWS_AS(Iwmf({.lambda = -1}), Error);
  Scratch scratch;
  Context context(
      3, [] { return true; }, &scratch);
  CHECK((context.threads() == 3 && &context.scratch() == &scratch && Context(2).threads() == 2));
  CHECK_THROWS_AS(context.check_stop(), Stopped);
  CHECK(available_cpus() >= 1);
  CHECK(available_instruction_sets().front() == InstructionSet::baseline);
}
