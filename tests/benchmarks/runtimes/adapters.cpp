// What the ONNX and LibTorch adapters add to their runtime's own time, on the built-in network at 112 x 112.
//
//     bench_adapters BUILTIN.onnx

#include <iostream>
#include <iwmf/io/onnx.hpp>
#include <iwmf/networks/torch.hpp>

#include "../timing.hpp"

namespace {

constexpr std::int64_t side = 112;
constexpr int timestep = 50;

/// The two take turns, so that a drifting machine slows both alike.
template <class Bare, class Network>
bool report(const char* runtime, const Bare& bare, const Network& network, const iwmf::Batch<float>& x) {
  iwmf::Prediction<float> out;
  iwmf::Context context;
  std::vector<double> ratios(201);
  for (double& ratio : ratios)
    ratio = bench::seconds_of([&] { network.predict(x, timestep, out, context); }) / bench::seconds_of(bare);
  std::sort(ratios.begin(), ratios.end());
  const double added = 100 * (ratios[ratios.size() / 2] - 1);
  std::cout << runtime << ": " << 1e3 * bench::median_seconds(bare) << " ms a call; the adapter adds " << added
            << "%\n";
  return added < 5;
}

bool measure_onnx(const char* file, const iwmf::Batch<float>& x) {
  Ort::Session session = iwmf::open_onnx_session(file);
  const Ort::AllocatorWithDefaultOptions allocator;
  const std::array<std::int64_t, 4> shape{1, 3, side, side};
  std::array inputs{Ort::Value::CreateTensor<float>(allocator, shape.data(), 4),
                    Ort::Value::CreateTensor<std::int64_t>(allocator, shape.data(), 1)};
  std::copy_n(x.data(), x.size(), inputs[0].GetTensorMutableData<float>());
  *inputs[1].GetTensorMutableData<std::int64_t>() = timestep;
  const std::array names{"x", "t", "noise"};
  const auto bare = [&] { session.Run(Ort::RunOptions(), names.data(), inputs.data(), 2, &names[2], 1); };
  return report("ONNX Runtime", bare, iwmf::load_onnx(file), x);
}

/// The bare side runs the same operations on tensors that stay in LibTorch.
bool measure_torch(const iwmf::Batch<float>& x) {
  namespace detail = iwmf::detail;
  const c10::InferenceMode no_gradients;
  const at::TensorOptions place(at::kFloat);
  const detail::UnetModel model(detail::builtin_config(), detail::builtin_reader(), detail::aten::Backend(place));
  const iwmf::Context context;
  detail::aten::Pass pass(place, context);
  const std::vector<float> features = detail::timestep_features(detail::builtin_config(), timestep);
  const auto patches = detail::folded(x, detail::builtin_config().patch);
  const at::Tensor images = pass.from_values(patches.data(), 1, detail::image_shape(patches));
  const at::Tensor time = pass.from_values(features.data(), 1, {1, 1, features.size()});
  return report(
      "LibTorch", [&] { model(pass, images, time); }, iwmf::builtin_torch_network({"cpu"}), x);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  auto x = iwmf::detail::empty_batch<float>(1, {side, side, 3});
  for (std::size_t i = 0; i < x.size(); ++i) x.data()[i] = std::sin(static_cast<float>(i));
  std::cout.precision(3);
  const bool onnx = measure_onnx(argv[1], x);
  return measure_torch(x) && onnx ? 0 : 1;
}
