#pragma once

#include <filesystem>
#include <fstream>
#include <iwmf/iwmf.hpp>
#include <nlohmann/json.hpp>
#include <support/catch.hpp>

namespace released {

inline std::filesystem::path stored(const char* name) { return std::filesystem::path(IWMF_STORED) / name; }

inline iwmf::Image<float> picture() {
  auto image = iwmf::Image<float>::from_shape({8, 8, 3});
  for (std::size_t i = 0; i < image.size(); ++i) image.data()[i] = static_cast<float>(20 + i * 37 % 61) / 100;
  return image;
}

inline iwmf::Batch<float> pictures() {
  auto batch = iwmf::Batch<float>::from_shape({2, 8, 8, 3});
  for (std::size_t i = 0; i < batch.size(); ++i) batch.data()[i] = static_cast<float>(20 + i * 29 % 59) / 100;
  return batch;
}

/// A network without weights, whose answer depends on the timestep.
inline iwmf::AnyNetwork<float> plain_network() {
  return iwmf::make_network([](iwmf::Batch<float> x, int timestep) {
    for (float& value : x.storage()) value *= 0.5F + static_cast<float>(timestep) / 2000;
    return x;
  });
}

/// Compares eight values, spread over the result, with those that the release computed.
template <class Values>
void check_as_released(const char* name, const Values& values) {
  INFO(name);
  static const auto results = nlohmann::json::parse(std::ifstream(stored("seeded.json")));
  for (std::size_t i = 0; i < 8; ++i) {
    const double found = values.data()[i * (values.size() - 1) / 7];
    const double expected = results.at(name).at(i);
    CAPTURE(found, expected);
    CHECK(std::abs(found - expected) <= 1e-3 * std::max(1.0, std::abs(expected)));
  }
}

template <class A, class B>
double largest_difference(const A& a, const B& b) {
  REQUIRE(a.size() == b.size());
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(static_cast<double>(a.data()[i]) - static_cast<double>(b.data()[i]));
    if (std::isnan(difference)) return difference;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace released
