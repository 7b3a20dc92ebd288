// DDRM's restoration, and its operators.

#include <iwmf/diffusion/ddrm.hpp>
#include <iwmf/diffusion/degradations.hpp>

#include "bindings.hpp"

namespace native {
namespace {

struct Degradation {
  using Separable = decltype(iwmf::greyscale({}));
  std::variant<iwmf::Identity, iwmf::Inpainting, Separable, iwmf::WalshHadamard, iwmf::DenseDegradation> h;
};

/// Binds a function that makes an operator. A decomposition can take seconds, in which other threads should run.
template <class... Arguments, class Make>
void bind_operator(nb::class_<Degradation>& type, const char* name, Make make) {
  type.def_static(name, [make](const iwmf::Shape& shape, const Arguments&... arguments) {
    return without_gil([&] { return Degradation{make(shape, arguments...)}; });
  });
}

Returned<float> degrade(const Degradation& self, const Given<float, 3>& image) {
  const auto apply = [&](const auto& h) { return iwmf::degrade(h, to_tensor<3>(image)); };
  return to_numpy(without_gil([&] { return std::visit(apply, self.h); }));
}

Returned<float> pseudo_inverse(const Degradation& self, const Given<float, 3>& measurement) {
  const auto invert = [&](const auto& h) { return iwmf::pseudo_inverse(h, to_tensor<3>(measurement)); };
  return to_numpy(without_gil([&] { return std::visit(invert, self.h); }));
}

Returned<float> restore(const Network& network, const Degradation& degradation, const Given<float, 3>& measurement,
                        const iwmf::DdrmSettings& settings, const iwmf::RunOptions& given) {
  const iwmf::Ddrm ddrm(network, settings);
  return to_numpy(interruptibly(given, [&](const iwmf::RunOptions& options) {
    return std::visit([&](const auto& h) { return ddrm.restore(h, to_tensor<3>(measurement), options); },
                      degradation.h);
  }));
}

void bind_operators(nb::class_<Degradation>& type) {
  using Kernel = std::vector<double>;
  bind_operator<>(type, "identity", [](auto shape) { return iwmf::Identity(shape); });
  bind_operator<>(type, "greyscale", &iwmf::greyscale<double>);
  bind_operator<Given<float, 3>>(type, "inpainting",
                                 [](auto shape, auto& mask) { return iwmf::Inpainting(shape, to_tensor<3>(mask)); });
  bind_operator<Kernel, Kernel, double>(type, "blur", &iwmf::blur<double>);
  bind_operator<std::size_t>(type, "block_downscale", &iwmf::block_downscale<double>);
  bind_operator<std::size_t, double>(type, "bicubic_downscale", &iwmf::bicubic_downscale<double>);
  bind_operator<double, std::uint64_t>(type, "walsh_hadamard", [](auto... all) { return iwmf::WalshHadamard(all...); });
  bind_operator<Given<double, 2>>(
      type, "dense", [](auto shape, auto& matrix) { return iwmf::DenseDegradation(shape, to_tensor<2>(matrix)); });
}

}  // namespace

void bind_restoration(nb::module_& module) {
  nb::class_<Degradation> type(module, "Degradation");
  bind_operators(type);
  type.def_prop_ro("image_shape",
                   [](const Degradation& self) { return std::visit([](auto& h) { return h.image_shape(); }, self.h); })
      .def_prop_ro(
          "measurement_shape",
          [](const Degradation& self) { return std::visit([](auto& h) { return h.measurement_shape(); }, self.h); })
      .def("degrade", degrade, "image"_a)
      .def("pseudo_inverse", pseudo_inverse, "measurement"_a);
  module.attr("usual_cutoff") = iwmf::usual_cutoff;
  module.def("gaussian_kernel", iwmf::gaussian_kernel, "deviation"_a);

  nb::class_<iwmf::DdrmSettings>(module, "DdrmSettings")
      .def(nb::init<>())
      .def_rw("sigma", &iwmf::DdrmSettings::sigma)
      .def_rw("steps", &iwmf::DdrmSettings::steps)
      .def_rw("eta", &iwmf::DdrmSettings::eta)
      .def_rw("eta_b", &iwmf::DdrmSettings::eta_b)
      .def_rw("timesteps", &iwmf::DdrmSettings::timesteps);
  module.def("restore", restore, "network"_a, "degradation"_a, "measurement"_a, "settings"_a, "options"_a);
}

}  // namespace native
