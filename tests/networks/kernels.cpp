// Every kernel of every instruction set that this machine has, against its naive twin.

#include <iwmf/networks/cpu/backend.hpp>
#include <support/catch.hpp>

#include "naive.hpp"

namespace {

namespace cpu = iwmf::detail::cpu;
using iwmf::detail::ConvSpec;

std::vector<float> random_weights(std::size_t count, unsigned seed, double bound = 1) {
  const auto values = support::random_image({1, 1, count}, seed, -bound, bound);
  return {values.data(), values.data() + count};
}

ConvSpec with_weights(ConvSpec spec) {
  const std::size_t fan_in = spec.in * spec.kernel * spec.kernel;
  spec.weight = random_weights(spec.out * fan_in, 1, 2 / std::sqrt(fan_in));
  spec.bias = random_weights(spec.out, 2);
  return spec;
}

/// One pass on one instruction set.
struct Rig {
  const cpu::Kernels& kernels;
  iwmf::Context context{};
  cpu::Pass pass{kernels, context};

  cpu::PackedConv pack(const ConvSpec& spec, std::size_t tile) {
    iwmf::detail::Team team(1);
    return {kernels, team, spec, tile};
  }

  /// Through an identity convolution, which leaves the moments that a normalisation reads.
  cpu::Tensor load(const naive::Image& image) {
    const std::size_t channels = image.shape(2);
    ConvSpec identity{.in = channels, .out = channels, .kernel = 1, .padding = 0};
    identity.weight.resize(channels * channels);
    identity.bias.resize(channels);
    for (std::size_t c = 0; c < channels; ++c) identity.weight[c * channels + c] = 1;
    const std::vector<float> values(image.data(), image.data() + image.size());
    const cpu::Tensor raw = pass.from_values(values.data(), 1, image.shape());
    return pass.convolve(pack(identity, 1), {.tensor = &raw}, {});
  }

  void check(const cpu::Tensor& tensor, const naive::Image& expected) {
    CHECK(support::largest_difference(pass.to_batch(tensor), expected) < 1e-4);
  }
};

template <class Body>
void on_every_instruction_set(const Body& body) {
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) {
    INFO(name_of(set));
    Rig rig{cpu::kernels_for(set)};
    body(rig);
  }
}

}  // namespace

TEST_CASE("direct and Winograd convolutions match a naive one, at awkward sizes") {
  const auto [shape, out] = GENERATE(std::pair{iwmf::Shape{1, 1, 3}, 5U}, std::pair{iwmf::Shape{7, 5, 19}, 70U},
                                     std::pair{iwmf::Shape{29, 61, 3}, 17U}, std::pair{iwmf::Shape{13, 14, 40}, 3U});
  const auto image = support::random_image<double>(shape, 3, -1, 1);
  const ConvSpec spec = with_weights({.in = shape[2], .out = out});
  const auto expected = naive::convolve(image, spec);
  on_every_instruction_set([&](Rig& rig) {
    const cpu::Tensor input = rig.load(image);
    for (const std::size_t tile : {1U, 2U, 4U, 6U}) {
      INFO(tile);
      rig.check(rig.pass.convolve(rig.pack(spec, tile), {.tensor = &input}, {}), expected);
    }
  });
}

TEST_CASE("strided and 1 x 1 convolutions match a naive one") {
  const auto image = support::random_image<double>({10, 70, 9}, 3, -1, 1);
  for (const ConvSpec& spec :
       {with_weights({.in = 9, .out = 21, .stride = 2}), with_weights({.in = 9, .out = 21, .stride = 2, .padding = 0}),
        with_weights({.in = 9, .out = 67, .kernel = 1, .padding = 0})}) {
    const auto expected = naive::convolve(image, spec);
    on_every_instruction_set([&](Rig& rig) {
      const cpu::Tensor input = rig.load(image);
      rig.check(rig.pass.convolve(rig.pack(spec, 1), {.tensor = &input}, {}), expected);
    });
  }
}

TEST_CASE("the product takes any number of rows") {
  const ConvSpec spec = with_weights({.in = 3, .out = 17, .kernel = 1, .padding = 0});
  for (std::size_t rows = 1; rows <= 21; ++rows) {
    const auto image = support::random_image<double>({1, rows, 3}, 3, -1, 1);
    on_every_instruction_set([&](Rig& rig) {
      const cpu::Tensor input = rig.load(image);
      rig.check(rig.pass.convolve(rig.pack(spec, 1), {.tensor = &input}, {}), naive::convolve(image, spec));
    });
  }
}

TEST_CASE("the fused steps before and after a convolution match them done one by one") {
  const bool upsample = GENERATE(false, true);
  const auto first = support::random_image<double>({5, 9, 10}, 3, -1, 3);
  const auto skip = support::random_image<double>({5, 9, 5}, 4, -2, 1);
  const iwmf::detail::NormSpec norm{5, 1e-5, random_weights(15, 5, 3),
                                    random_weights(15, 6)};  // a group straddles both
  const ConvSpec spec = with_weights({.in = 15, .out = 18, .skip_channels = 5});
  const auto activated = naive::normalise_and_activate(naive::concatenate(first, skip), norm);
  const auto input = upsample ? naive::upsample(activated) : activated;
  const auto product = naive::convolve(input, spec);
  const auto residual = support::random_image<double>(product.shape(), 7);
  const auto bias = support::random_image<double>({1, 1, 18}, 8);
  const auto expected = naive::tabulate(product.shape(), [&](auto y, auto x, auto c) {
    return (product(y, x, c) + bias(0, 0, c) + residual(y, x, c)) / 2;
  });
  on_every_instruction_set([&](Rig& rig) {
    const std::array tensors{rig.load(first), rig.load(skip), rig.load(bias), rig.load(residual)};
    const cpu::In in{.tensor = &tensors[0], .skip = &tensors[1], .norm = &norm, .activate = true, .upsample = upsample};
    for (const std::size_t tile : {1U, 2U, 4U, 6U}) {
      rig.check(rig.pass.convolve(rig.pack(spec, tile), in, {&tensors[2], &tensors[3], 0.5F}), expected);
    }
    rig.check(rig.pass.materialise(in), input);
    rig.check(rig.pass.halve(in), naive::halve(input));
  });
}

TEST_CASE("a convolution's result is scaled without a residual too") {
  const auto image = support::random_image<double>({7, 5, 4}, 3, -1, 1);
  const ConvSpec spec = with_weights({.in = 4, .out = 6});
  const auto product = naive::convolve(image, spec);
  const auto expected = naive::tabulate(product.shape(), [&](auto y, auto x, auto c) { return product(y, x, c) / 4; });
  on_every_instruction_set([&](Rig& rig) {
    const cpu::Tensor input = rig.load(image);
    for (const std::size_t tile : {1U, 2U, 4U, 6U}) {
      rig.check(rig.pass.convolve(rig.pack(spec, tile), {.tensor = &input}, {.scale = 0.25F}), expected);
    }
  });
}

TEST_CASE("the result of any operation can be normalised") {
  const auto image = support::random_image<double>({4, 6, 6}, 3, -1, 3);
  const auto large = support::random_image<double>({8, 12, 6}, 4, -2, 1);
  const auto fused = support::random_image<double>({4, 6, 18}, 5, -3, 3);
  const iwmf::detail::NormSpec norm{3, 1e-5, random_weights(12, 5, 3), random_weights(12, 6)};
  on_every_instruction_set([&](Rig& rig) {
    const cpu::Tensor convolved = rig.load(image);
    const auto check = [&](const cpu::Tensor& tensor, const naive::Image& values) {
      rig.check(rig.pass.materialise({.tensor = &tensor, .skip = &convolved, .norm = &norm, .activate = true}),
                naive::normalise_and_activate(naive::concatenate(values, image), norm));
      rig.check(rig.pass.materialise({.tensor = &convolved, .skip = &tensor, .norm = &norm, .activate = true}),
                naive::normalise_and_activate(naive::concatenate(image, values), norm));
    };
    const cpu::Tensor whole = rig.load(large);
    check(rig.pass.halve({.tensor = &whole}), naive::halve(large));
    check(rig.pass.materialise({.tensor = &convolved}), image);
    check(rig.pass.attend(rig.load(fused), 2), naive::attend(fused, 2));
  });
}

TEST_CASE("blocked attention matches a naive one") {
  const auto [shape, heads] = GENERATE(std::pair{iwmf::Shape{1, 1, 24}, 1U}, std::pair{iwmf::Shape{7, 11, 45}, 3U},
                                       std::pair{iwmf::Shape{6, 6, 216}, 1U});
  const auto fused = support::random_image<double>(shape, 3, -3, 3);
  const auto expected = naive::attend(fused, heads);
  on_every_instruction_set(
      [&, count = heads](Rig& rig) { rig.check(rig.pass.attend(rig.load(fused), count), expected); });
}
