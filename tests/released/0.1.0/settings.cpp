// Every aggregate, filled by position and by name, and the values that are frozen.

#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/eigenfaces.hpp>
#include <iwmf/io/npy.hpp>

#include "checks.hpp"

TEST_CASE("the fields of images and calls") {
  using namespace iwmf;
  Scratch scratch;
  for (const Size& s : {Size{1, 2}, Size{.height = 1, .width = 2}}) {
    CHECK((s.height == 1 && s.width == 2));
  }
  for (const Corner& s : {Corner{1, 2}, Corner{.row = 1, .column = 2}}) {
    CHECK((s.row == 1 && s.column == 2));
  }
  for (const Progress& s : {Progress{1, 2}, Progress{.done = 1, .total = 2}}) {
    CHECK((s.done == 1 && s.total == 2));
  }
  for (const NoiseAddress& s :
       {NoiseAddress{1, 2, 3, 4}, NoiseAddress{.image_id = 1, .stream = 2, .step = 3, .position = 4}}) {
    CHECK((s.image_id == 1 && s.stream == 2 && s.step == 3 && s.position == 4));
  }
  for (const ByteLayout& s : {ByteLayout{1, 2, ChannelOrder::bgr, 9},
                              ByteLayout{.height = 1, .width = 2, .order = ChannelOrder::bgr, .row_stride = 9}}) {
    CHECK((s.height == 1 && s.width == 2 && s.order == ChannelOrder::bgr && s.row_stride == 9));
  }
  for (const RunOptions& s : {RunOptions{1U,
                                         {2, 3},
                                         4,
                                         std::function([](const Progress&) {}),
                                         [] { return true; },
                                         5,
                                         [](const NoiseAddress&) { return 6.0; },
                                         &scratch},
                              RunOptions{.seed = 1U,
                              .image_ids = {2, 3},
                              .threads = 4,
                              .on_step = std::function([](const Progress&) {}),
                              .stop = [] { return true; },
                              .stream = 5,
                              .noise = [](const NoiseAddress&) { return 6.0; },
                              .scratch = &scratch}}) {
    CHECK((s.seed == 1U && s.image_ids.size() == 2 && s.threads == 4 && s.on_step && s.stop() && s.stream == 5 &&
           s.noise({}) == 6 && s.scratch == &scratch));
  }
}

TEST_CASE("the fields of samplers and networks") {
  using namespace iwmf;
  for (const DdpmSettings& s :
       {DdpmSettings{4, Timesteps{9, 3}, Variance::learned_range, true},
        DdpmSettings{.steps = 4, .timesteps = Timesteps{9, 3}, .variance = Variance::learned_range, .clip = true}}) {
    CHECK((s.steps == 4 && s.timesteps == Timesteps{9, 3} && s.variance == Variance::learned_range && s.clip == true));
  }
  for (const DdimSettings& s : {DdimSettings{4, Timesteps{9, 3}, 0.3, true},
                                DdimSettings{.steps = 4, .timesteps = Timesteps{9, 3}, .eta = 0.3, .clip = true}}) {
    CHECK((s.steps == 4 && s.timesteps == Timesteps{9, 3} && s.eta == 0.3 && s.clip == true));
  }
  for (const ReverseSdeSettings& s :
       {ReverseSdeSettings{0.2, 4, true}, ReverseSdeSettings{.strength = 0.2, .steps = 4, .ode = true}}) {
    CHECK((s.strength == 0.2 && s.steps == 4 && s.ode));
  }
  for (const DdrmSettings& s : {DdrmSettings{0.1, 4, 0.2, 0.3, Timesteps{9, 3}, false}, DdrmSettings{.sigma = 0.1,
                                                                                        .steps = 4,
                                                                                        .eta = 0.2,
                                                                                        .eta_b = 0.3,
                                                                                        .timesteps = Timesteps{9, 3},
                                                                                        .skip_dead_steps = false}}) {
    CHECK((s.sigma == 0.1 && s.steps == 4 && s.eta == 0.2 && s.eta_b == 0.3 && s.timesteps == Timesteps{9, 3} &&
           !s.skip_dead_steps));
  }
  for (const NetworkInfo& s :
       {NetworkInfo{Size{2, 3}, 4, 1, Variance::fixed_small, true, 5}, NetworkInfo{.size = Size{2, 3},
                                                                       .size_multiple = 4,
                                                                       .channels = 1,
                                                                       .variance = Variance::fixed_small,
                                                                       .clip = true,
                                                                       .batch_pixels = 5}}) {
    CHECK((s.size == Size{2, 3} && s.size_multiple == 4 && s.channels == 1 && s.variance == Variance::fixed_small &&
           s.clip && s.batch_pixels == 5));
  }
  for (const NetworkSettings& s :
       {NetworkSettings{Schedule::cosine(9), PredictionType::score, {.channels = 1}},
        NetworkSettings{
            .schedule = Schedule::cosine(9), .prediction = PredictionType::score, .info = {.channels = 1}}}) {
    CHECK((s.schedule.size() == 9 && s.prediction == PredictionType::score && s.info.channels == 1));
  }
  for (const Prediction<float>& s :
       {Prediction<float>{released::pictures(), Batch<float>::from_shape({1, 1, 1, 2})},
        Prediction<float>{.noise = released::pictures(), .variance = Batch<float>::from_shape({1, 1, 1, 2})}}) {
    CHECK((s.noise.size() == 384 && s.variance.size() == 2));
  }
  for (const UnetOptions& s :
       {UnetOptions{InstructionSet::neon, 2, Size{2, 3}, true},
        UnetOptions{.instruction_set = InstructionSet::neon, .threads = 2, .size = Size{2, 3}, .any_size = true}}) {
    CHECK((s.instruction_set == InstructionSet::neon && s.threads == 2 && s.size == Size{2, 3} && s.any_size));
  }
}

TEST_CASE("the fields of purifiers") {
  using namespace iwmf;
  for (const IwmfSettings& s : {IwmfSettings{0.5, 2, WindowPositions::shared},
                                IwmfSettings{.lambda = 0.5, .window = 2, .positions = WindowPositions::shared}}) {
    CHECK((s.lambda == 0.5 && s.window == 2 && s.positions == WindowPositions::shared));
  }
  for (const IwmfDiffSettings& s :
       {IwmfDiffSettings{0.5, 2, 0.1, WindowPositions::per_channel, Convention::described, 4, 0.2, 0.3, 5},
        IwmfDiffSettings{.lambda = 0.5,
        .window = 2,
        .sigma = 0.1,
        .positions = WindowPositions::per_channel,
        .convention = Convention::described,
        .steps = 4,
        .eta = 0.2,
        .eta_b = 0.3,
        .draws = 5}}) {
    CHECK((s.lambda == 0.5 && s.window == 2 && s.sigma == 0.1 && s.positions == WindowPositions::per_channel &&
           s.convention == Convention::described && s.steps == 4 && s.eta == 0.2 && s.eta_b == 0.3 && s.draws == 5));
  }
  for (const DdrmPurifierSettings& s :
       {DdrmPurifierSettings{0.1, 4, 0.2, 0.3, Convention::released},
        DdrmPurifierSettings{.sigma = 0.1, .steps = 4, .eta = 0.2, .eta_b = 0.3, .convention = Convention::released}}) {
    CHECK((s.sigma == 0.1 && s.steps == 4 && s.eta == 0.2 && s.eta_b == 0.3 && s.convention == Convention::released));
  }
  for (const DiffPureSettings& s :
       {DiffPureSettings{0.2, 4, DiffPureVariant::ode, 2},
        DiffPureSettings{.strength = 0.2, .steps = 4, .variant = DiffPureVariant::ode, .rounds = 2}}) {
    CHECK((s.strength == 0.2 && s.steps == 4 && s.variant == DiffPureVariant::ode && s.rounds == 2));
  }
  for (const DdpmPurifierSettings& s : {DdpmPurifierSettings{0.2, 4, Variance::fixed_large, true, 2, Timesteps{9, 3}},
                                        DdpmPurifierSettings{.strength = 0.2,
                                        .steps = 4,
                                        .variance = Variance::fixed_large,
                                        .clip = true,
                                        .rounds = 2,
                                        .timesteps = Timesteps{9, 3}}}) {
    CHECK((s.strength == 0.2 && s.steps == 4 && s.variance == Variance::fixed_large && s.clip == true &&
           s.rounds == 2 && s.timesteps == Timesteps{9, 3}));
  }
  for (const DdimPurifierSettings& s :
       {DdimPurifierSettings{0.2, 4, 0.3, true, 2, Timesteps{9, 3}},
        DdimPurifierSettings{
            .strength = 0.2, .steps = 4, .eta = 0.3, .clip = true, .rounds = 2, .timesteps = Timesteps{9, 3}}}) {
    CHECK((s.strength == 0.2 && s.steps == 4 && s.eta == 0.3 && s.clip == true && s.rounds == 2 &&
           s.timesteps == Timesteps{9, 3}));
  }
  for (const OneShotSettings& s : {OneShotSettings{0.3}, OneShotSettings{.sigma = 0.3}}) {
    CHECK((s.sigma == 0.3));
  }
  for (const AvaeSettings& s : {AvaeSettings{3, 2}, AvaeSettings{.candidates = 3, .shrink = 2}}) {
    CHECK((s.candidates == 3 && s.shrink == 2));
  }
  for (const EigenfaceSettings& s : {EigenfaceSettings{3, true}, EigenfaceSettings{.count = 3, .colour = true}}) {
    CHECK((s.count == 3 && s.colour));
  }
  for (const TopAgent& s : {TopAgent{3}, TopAgent{.count = 3}}) {
    CHECK((s.count == 3));
  }
  for (const CertifySettings& s :
       {CertifySettings{3, 4, 0.1}, CertifySettings{.selection_draws = 3, .draws = 4, .alpha = 0.1}}) {
    CHECK((s.selection_draws == 3 && s.draws == 4 && s.alpha == 0.1));
  }
  for (const Certificate<int>& s : {Certificate<int>{3, 0.1, 0.2, 4},
                                    Certificate<int>{.answer = 3, .radius = 0.1, .probability = 0.2, .votes = 4}}) {
    CHECK((s.answer == 3 && s.radius == 0.1 && s.probability == 0.2 && s.votes == 4));
  }
  for (const Vote<int>& s : {Vote<int>{1, 2, 3}, Vote<int>{.answer = 1, .votes = 2, .draws = 3}}) {
    CHECK((s.answer == 1 && s.votes == 2 && s.draws == 3));
  }
  for (const Encoding<float>& s :
       {Encoding<float>{{1, 2}, {3, 4, 5}}, Encoding<float>{.mean = {1, 2}, .log_variance = {3, 4, 5}}}) {
    CHECK((s.mean.size() == 2 && s.log_variance.size() == 3));
  }
}

TEST_CASE("the fields of files") {
  using namespace iwmf;
  for (const ImageLimits& s : {ImageLimits{1, 2}, ImageLimits{.max_pixels = 1, .max_file_bytes = 2}}) {
    CHECK((s.max_pixels == 1 && s.max_file_bytes == 2));
  }
  for (const NpyOptions& s : {NpyOptions{NpyLayout::chw, std::array{-1.0, 1.0}, {1, 2}},
                              NpyOptions{.layout = NpyLayout::chw, .range = std::array{-1.0, 1.0}, .limits = {1, 2}}}) {
    CHECK((s.layout == NpyLayout::chw && s.range == std::array{-1.0, 1.0} && s.limits.max_pixels == 1));
  }
  for (const LoadOptions& s : {LoadOptions{InstructionSet::avx2, 2, Size{2, 3}, true, "fp16", "ema", "a.json", 4U, 5U,
                                           false, Schedule::cosine(9), PredictionType::clean, 6},
                               LoadOptions{.instruction_set = InstructionSet::avx2,
                               .threads = 2,
                               .size = Size{2, 3},
                               .any_size = true,
                               .variant = "fp16",
                               .prefix = "ema",
                               .config = "a.json",
                               .groups = 4U,
                               .head_width = 5U,
                               .new_attention_order = false,
                               .schedule = Schedule::cosine(9),
                               .prediction = PredictionType::clean,
                               .max_parameters = 6}}) {
    CHECK((s.instruction_set == InstructionSet::avx2 && s.threads == 2 && s.size == Size{2, 3} && s.any_size &&
           s.variant == "fp16" && s.prefix == "ema" && s.config == "a.json" && s.groups == 4U && s.head_width == 5U &&
           !s.new_attention_order && s.schedule.value_or(Schedule()).size() == 9 &&
           s.prediction == PredictionType::clean && s.max_parameters == 6));
  }
}

TEST_CASE("paper() is frozen") {
  using namespace iwmf;
  const auto iwmf = IwmfSettings::paper();
  CHECK((iwmf.lambda == 0.4 && iwmf.window == 3 && iwmf.positions == WindowPositions::shared));
  const auto diff = IwmfDiffSettings::paper();
  CHECK((diff.lambda == 0.25 && diff.window == 3 && diff.sigma == 0.15 && diff.positions == WindowPositions::shared &&
         diff.convention == Convention::released && diff.steps == 20 && diff.eta == 0.85 && diff.eta_b == 1 &&
         diff.draws == 1));
  const auto ddrm = DdrmPurifierSettings::paper();
  CHECK((ddrm.sigma == 0.15 && ddrm.steps == 20 && ddrm.eta == 0.85 && ddrm.eta_b == 1 &&
         ddrm.convention == Convention::released));
  const auto is = [](const DiffPureSettings& s, double strength, DiffPureVariant variant) {
    return s.strength == strength && !s.steps && s.variant == variant && s.rounds == 1;
  };
  CHECK(is(DiffPureSettings::paper(), 0.1, DiffPureVariant::sde));
  CHECK(is(DiffPureSettings::paper({.size = Size{256, 256}}), 0.5, DiffPureVariant::ddpm));
  CHECK(is(DiffPureSettings::paper({.size = Size{256, 256}, .variance = Variance::learned_range}), 0.15,
           DiffPureVariant::sde));
  const auto ddpm = DdpmPurifierSettings::paper();
  CHECK((ddpm.strength == 0.1 && !ddpm.steps && !ddpm.variance && !ddpm.clip && ddpm.rounds == 1 &&
         ddpm.timesteps.empty()));
  const auto ddim = DdimPurifierSettings::paper();
  CHECK((ddim.strength == 0.1 && ddim.steps == 5 && ddim.eta == 0 && !ddim.clip && ddim.rounds == 1 &&
         ddim.timesteps.empty()));
  CHECK(OneShotSettings::paper().sigma == 0.25);
  CHECK((AvaeSettings::paper().candidates == 128 && AvaeSettings::paper().shrink == 4));
}
