#pragma once
// The formula of fixtures/seeded.py, and comparing a network with what PyTorch computed.

#include <cmath>
#include <iwmf/io/checkpoint.hpp>
#include <iwmf/io/checkpoint/open.hpp>
#include <numeric>

namespace seeded {

namespace checkpoint = iwmf::detail::checkpoint;

constexpr int timestep = 417;

inline std::vector<float> uniform(const std::string& name, const std::vector<std::size_t>& shape, float scale,
                                  float centre = 0) {
  std::uint32_t state = 2166136261U;
  for (const char letter : name) state = (state ^ static_cast<unsigned char>(letter)) * 16777619U;
  std::vector<float> values(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()));
  for (float& value : values) {
    std::uint32_t bits = (state ^ state >> 15U) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 15U) * 0xC2B2AE35U;
    value = (static_cast<float>(static_cast<std::int32_t>(bits >> 8U)) * 0x1p-23F - 1) * scale + centre;
    state += 0x9E3779B9U;
  }
  return values;
}

inline std::vector<float> weight(const std::string& name, const std::vector<std::size_t>& shape) {
  if (shape.size() == 1) return uniform(name, shape, 0.25F, name.ends_with(".weight") ? 1.0F : 0.0F);
  const std::size_t fan_in = std::accumulate(shape.begin() + 1, shape.end(), std::size_t{1}, std::multiplies());
  return uniform(name, shape, static_cast<float>(std::sqrt(3 / static_cast<double>(fan_in))));
}

inline iwmf::Batch<float> to_batch(const checkpoint::Extents& shape, const std::vector<float>& values) {
  auto batch = iwmf::Batch<float>::from_shape(std::vector<std::size_t>(shape.begin(), shape.end()));
  std::copy(values.begin(), values.end(), batch.data());
  return batch;
}

inline checkpoint::TensorIndex read_references(const std::filesystem::path& path) {
  return checkpoint::index_safetensors(std::make_shared<checkpoint::Source>(path));
}

/// The largest difference from the expected output, as a share of its RMS. Infinite if there is a NaN.
inline double error(const iwmf::Prediction<float>& got, const checkpoint::StoredTensor& expected) {
  const std::vector<float> values = checkpoint::read_values(expected);
  if (got.noise.size() + got.variance.size() != values.size()) return HUGE_VAL;
  const std::size_t channels = got.noise.shape(3);
  const std::size_t stride = expected.shape.back();
  double largest = 0;
  double squares = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& part = i % stride < channels ? got.noise : got.variance;
    const double difference = std::abs(part.data()[i / stride * channels + i % channels] - values[i]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
    squares += double{values[i]} * values[i];
  }
  return largest / std::sqrt(squares / static_cast<double>(values.size()));
}

/// Runs the network on the seeded input of the expected output's size.
inline double error(const iwmf::Unet& network, const checkpoint::StoredTensor& expected, int at = timestep) {
  checkpoint::Extents shape = expected.shape;
  shape.back() = network.info().channels;
  iwmf::Prediction<float> got;
  iwmf::Context context;
  network.predict(to_batch(shape, uniform("input", {shape.begin(), shape.end()}, 2)), at, got, context);
  return error(got, expected);
}

}  // namespace seeded
