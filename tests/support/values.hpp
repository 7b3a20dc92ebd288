#pragma once
// Seeded inputs, and ways to compare arrays.

#include <cmath>
#include <iwmf/core/image.hpp>
#include <limits>
#include <random>
#include <stdexcept>

namespace support {

template <class Array>
Array random_array(const typename Array::shape_type& shape, unsigned seed, double low, double high) {
  std::mt19937 engine(seed);
  auto array = Array::from_shape(shape);
  for (auto& value : array.storage()) {
    value = static_cast<typename Array::value_type>(std::lerp(low, high, static_cast<double>(engine()) * 0x1p-32));
  }
  return array;
}

template <class T = float>
iwmf::Image<T> random_image(const iwmf::Shape& shape, unsigned seed = 1, double low = 0, double high = 1) {
  return random_array<iwmf::Image<T>>(shape, seed, low, high);
}

template <class T = float>
iwmf::Batch<T> random_batch(std::size_t count, const iwmf::Shape& shape, unsigned seed = 1, double low = 0,
                            double high = 1) {
  return random_array<iwmf::Batch<T>>({count, shape[0], shape[1], shape[2]}, seed, low, high);
}

template <class T = float>
iwmf::Image<T> flat_image(const iwmf::Shape& shape, double value) {
  return random_image<T>(shape, 0, value, value);
}

template <class T>
iwmf::Image<T> image_of(const iwmf::Batch<T>& batch, std::size_t index) {
  auto image = iwmf::Image<T>::from_shape(iwmf::detail::image_shape(batch));
  std::copy_n(batch.data() + index * image.size(), image.size(), image.data());
  return image;
}

template <class T>
iwmf::Batch<T> batch_of(const iwmf::Image<T>& image) {
  return iwmf::detail::to_batch<T, 3>(image);
}

template <class A, class B, class Visit>
void for_each_pair(const A& a, const B& b, Visit visit) {
  if (a.size() != b.size() || a.size() == 0) throw std::logic_error("the arrays are empty or differ in size");
  for (std::size_t i = 0; i < a.size(); ++i) visit(static_cast<double>(a.data()[i]), static_cast<double>(b.data()[i]));
}

/// Infinite if either holds a NaN.
template <class A, class B>
double largest_difference(const A& a, const B& b) {
  double largest = 0;
  for_each_pair(a, b, [&](double x, double y) {
    largest = std::isnan(x - y) ? std::numeric_limits<double>::infinity() : std::max(largest, std::abs(x - y));
  });
  return largest;
}

template <class A, class B>
double mean_product(const A& a, const B& b) {
  double sum = 0;
  for_each_pair(a, b, [&](double x, double y) { sum += x * y; });
  return sum / static_cast<double>(a.size());
}

template <class A>
double mean(const A& a) {
  double sum = 0;
  for_each_pair(a, a, [&](double x, double) { sum += x; });
  return sum / static_cast<double>(a.size());
}

template <class A, class B>
double covariance(const A& a, const B& b) {
  return mean_product(a, b) - support::mean(a) * support::mean(b);
}

template <class A>
double variance(const A& a) {
  return covariance(a, a);
}

template <class A, class B>
double correlation(const A& a, const B& b) {
  return covariance(a, b) / std::sqrt(support::variance(a) * support::variance(b));
}

template <class A, class B>
double rms_difference(const A& a, const B& b) {
  double sum = 0;
  for_each_pair(a, b, [&](double x, double y) { sum += (x - y) * (x - y); });
  return std::sqrt(sum / static_cast<double>(a.size()));
}

template <class A, class B>
double psnr(const A& a, const B& b) {
  return -20 * std::log10(rms_difference(a, b));
}

}  // namespace support
