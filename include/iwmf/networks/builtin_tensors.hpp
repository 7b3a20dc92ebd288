#pragma once
// Unpacks the built-in weights.

#include <iwmf/networks/builtin.hpp>
#include <iwmf/networks/weights/balanced.hpp>
#include <iwmf/networks/weights/fast.hpp>
#include <iwmf/networks/weights/teacher.hpp>

namespace iwmf::detail {

inline const EmbeddedNetwork& embedded(std::optional<Student> student) {
  if (!student) return weights::teacher::network;
  return student == Student::fast ? weights::fast::network : weights::balanced::network;
}

IWMF_DETAIL_HEAVY UnetConfig builtin_config(std::optional<Student> student) {
  const EmbeddedNetwork& network = embedded(student);
  const double patch_area = static_cast<double>(network.tensor("conv_out.bias").size()) / 3;
  return small_unet_config({network.widths.begin(), network.widths.end()},
                           static_cast<std::size_t>(std::lround(std::sqrt(patch_area))));
}

IWMF_DETAIL_HEAVY WeightReader builtin_reader(std::optional<Student> student) {
  return [student](const std::string& name, const std::vector<std::size_t>& /*shape*/) {
    return embedded(student).tensor(name);
  };
}

}  // namespace iwmf::detail

IWMF_DETAIL_HEAVY std::map<std::string, std::vector<float>> iwmf::builtin_weights(std::optional<Student> student) {
  const detail::EmbeddedNetwork& network = detail::embedded(student);
  std::map<std::string, std::vector<float>> weights;
  for (const detail::EmbeddedTensor& tensor : network.tensors) weights[tensor.name] = network.tensor(tensor.name);
  return weights;
}
