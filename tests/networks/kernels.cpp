// Every kernel of every instruction set that this machine has, against its naive twin.

#include <iwmf/networks/cpu/backend.hpp>
#include <iwmf/networks/cpu/int16_kernels.hpp>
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

  cpu::PackedConv pack(const ConvSpec& spec, std::size_t tile, cpu::Storage storage = cpu::Storage::transformed) {
    iwmf::detail::Team team(1);
    return {kernels, team, spec, {tile, storage}};
  }

  cpu::Tensor load_without_moments(const naive::Image& image) {
    const std::vector<float> values(image.data(), image.data() + image.size());
    return pass.from_values(values.data(), 1, image.shape());
  }

  /// Through an identity convolution, which leaves the moments that a normalisation reads.
  cpu::Tensor load(const naive::Image& image) {
    const std::size_t channels = image.shape(2);
    ConvSpec identity{.in = channels, .out = channels, .kernel = 1, .padding = 0};
    identity.weight.resize(channels * channels);
    identity.bias.resize(channels);
    for (std::size_t c = 0; c < channels; ++c) identity.weight[c * channels + c] = 1;
    const cpu::Tensor raw = load_without_moments(image);
    return pass.convolve(pack(identity, 1), {.tensor = &raw}, {});
  }

  void check(const cpu::Tensor& tensor, const naive::Image& expected, double within = 1e-4) {
    CHECK(support::largest_difference(pass.to_batch(tensor), expected) < within);
  }
};

template <class Body>
void on_every_instruction_set(const Body& body, bool int16 = false) {
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) {
    INFO(name_of(set));
    Rig rig{(int16 ? cpu::int16_kernels_for : cpu::kernels_for)(set)};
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
      if (tile > 1) rig.check(rig.pass.convolve(rig.pack(spec, tile, cpu::Storage::taps), {&input}, {}), expected);
    }
  });
}

TEST_CASE("a layer of many slabs and pieces matches a naive one") {
  const auto image = support::random_image<double>({3, 2, 270}, 3, -1, 1);
  const ConvSpec spec = with_weights({.in = 270, .out = 135});
  const auto expected = naive::convolve(image, spec);
  on_every_instruction_set([&](Rig& rig) {
    const cpu::Tensor input = rig.load(image);
    for (const cpu::Storage storage : {cpu::Storage::transformed, cpu::Storage::taps}) {
      rig.check(rig.pass.convolve(rig.pack(spec, 2, storage), {&input}, {}), expected);
    }
  });
}

TEST_CASE("a group that is too large for each thread to prepare matches a naive one") {
  const auto image = support::random_image<double>({18, 12, 1400}, 3, -1, 1);
  const ConvSpec spec = with_weights({.in = 1400, .out = 24});
  const auto expected = naive::convolve(image, spec);
  on_every_instruction_set([&](Rig& rig) {
    const cpu::Tensor input = rig.load_without_moments(image);
    rig.check(rig.pass.convolve(rig.pack(spec, 6), {&input}, {}), expected, 1e-3);
  });
}

TEST_CASE("int16 convolutions match a naive one, at any scale and with an odd number of vectors") {
  const std::size_t in = GENERATE(3U, 24U, 40U, 64U);
  const double scale = in == 24 ? 1e6 : in == 40 ? 1e-6 : 1;
  const auto image = support::random_image<double>({6, 8, in}, 3, -scale, scale);
  for (ConvSpec spec : {with_weights({.in = in, .out = 19}), with_weights({.in = in, .out = 9, .stride = 2}),
                        with_weights({.in = in, .out = 70, .kernel = 1, .padding = 0})}) {
    spec.bias.assign(spec.out, 0);
    const auto expected = naive::convolve(image, spec);
    const auto check = [&](Rig& rig) {
      const cpu::Tensor input = rig.load(image);
      for (const auto& [tile, within] : {std::pair{1U, 5e-4}, {2U, 1e-3}, {4U, 1e-2}, {6U, 2e-2}}) {
        if (tile > 1 && spec.out != 19) continue;
        CAPTURE(in, tile);
        rig.check(rig.pass.convolve(rig.pack(spec, tile, cpu::Storage::int16), {&input}, {}), expected, within * scale);
      }
    };
    on_every_instruction_set(check, true);
  }
}

TEST_CASE("int16 sums do not overflow when the input is the filter itself, and zeros stay zeros") {
  constexpr std::size_t in = 96;
  auto image = support::random_image<double>({1, 3, in}, 3, -1, 1);
  ConvSpec spec{.in = in, .out = 3, .kernel = 1, .padding = 0, .bias = {0, 0, 0}};
  for (std::size_t c = 0; c < in; ++c) image(0, 1, c) = c == 50 ? -1 : 0, image(0, 2, c) = 0;
  spec.weight.assign(image.data(), image.data() + image.size());
  const auto check = [&](Rig& rig) {
    const cpu::Tensor input = rig.load(image);
    rig.check(rig.pass.convolve(rig.pack(spec, 1, cpu::Storage::int16), {&input}, {}), naive::convolve(image, spec),
              5e-3);
  };
  on_every_instruction_set(check, true);
}

TEST_CASE("a result takes the memory of a spent tensor, unless another holds it too") {
  const auto image = support::random_image<double>({9, 30, 6}, 3, -1, 1);
  const ConvSpec spec = with_weights({.in = 6, .out = 6, .kernel = 1, .padding = 0});
  on_every_instruction_set([&](Rig& rig) {
    const cpu::Tensor input = rig.load(image);
    const auto run = [&] { return rig.pass.convolve(rig.pack(spec, 1), {&input}, {.spent = &input}); };
    auto other = input.values;
    CHECK(run().values != input.values);
    other.reset();
    const cpu::Tensor result = run();
    CHECK(result.values == input.values);
    rig.check(result, naive::convolve(image, spec));
  });
}

TEST_CASE("threads that share a small image do not write over the input that they read") {
  const auto image = support::random_image<double>({3, 3, 200}, 3, -1, 1);
  const ConvSpec spec = with_weights({.in = 200, .out = 200, .kernel = 1, .padding = 0});
  const auto expected = naive::convolve(image, spec);
  on_every_instruction_set([&](Rig& rig) {
    const cpu::PackedConv conv = rig.pack(spec, 1);
    for (int round = 0; round < 20; ++round) {
      const cpu::Tensor input = rig.load(image);
      rig.check(rig.pass.convolve(conv, {&input}, {.spent = &input}), expected);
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
      const iwmf::detail::Output<cpu::Tensor> out{&tensors[2], &tensors[3], 0.5F};
      rig.check(rig.pass.convolve(rig.pack(spec, tile), in, out), expected);
      if (tile > 1) rig.check(rig.pass.convolve(rig.pack(spec, tile, cpu::Storage::taps), in, out), expected);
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

TEST_CASE("attention takes one tensor as both keys and values") {
  const auto queries = support::random_image<double>({5, 15, 21}, 3, -3, 3);
  const auto plain = support::random_image<double>({5, 15, 21}, 4, -3, 3);
  const auto expected = naive::attend(naive::concatenate(naive::concatenate(queries, plain), plain), 1);
  on_every_instruction_set([&](Rig& rig) {
    const cpu::Tensor tokens = rig.load(plain);
    rig.check(rig.pass.attend(rig.load(queries), 1, &tokens), expected);
  });
}
