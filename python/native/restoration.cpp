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

/// A decomposition can take seconds, in which other threads should run.
template <class Make>
Degradation made_by(const Make& make) {
  return without_gil([&] { return Degradation{make()}; });
}

template <class T>
Returned<float> degrade(const Degradation& self, const Given<T, 3>& image) {
  const auto apply = [&](const auto& h) { return iwmf::degrade(h, to_tensor<3>(image)); };
  return to_numpy(without_gil([&] { return std::visit(apply, self.h); }));
}

template <class T>
Returned<float> pseudo_inverse(const Degradation& self, const Given<T, 3>& measurement) {
  const auto invert = [&](const auto& h) { return iwmf::pseudo_inverse(h, to_tensor<3>(measurement)); };
  return to_numpy(without_gil([&] { return std::visit(invert, self.h); }));
}

template <class T>
Returned<T> restore(const Network& network, const Degradation& degradation, const Given<T, 3>& measurement,
                    const iwmf::DdrmSettings& settings, const iwmf::RunOptions& given) {
  const iwmf::Ddrm ddrm(network, settings);
  const auto work = [&](const iwmf::RunOptions& options) {
    const iwmf::Image<float> y = to_tensor<3>(measurement);
    return Result<T>(std::visit([&](const auto& h) { return ddrm.restore(h, y, options); }, degradation.h));
  };
  return interruptibly(given, work).to_numpy();
}

void bind_operators(nb::class_<Degradation>& type) {
  using iwmf::Shape;
  using Kernel = std::vector<double>;
  type.def_static("identity", [](const Shape& shape) { return Degradation{iwmf::Identity(shape)}; });
  type.def_static("greyscale", [](const Shape& shape) { return made_by([&] { return iwmf::greyscale(shape); }); });
  type.def_static("inpainting", [](const Shape& shape, const Given<float, 3>& mask) {
    return made_by([&] { return iwmf::Inpainting(shape, to_tensor<3>(mask)); });
  });
  type.def_static("blur", [](const Shape& shape, const Kernel& vertical, const Kernel& horizontal) {
    return made_by([&] { return iwmf::blur(shape, vertical, horizontal); });
  });
  type.def_static("blur", [](const Shape& shape, const Kernel& vertical, const Kernel& horizontal, double cutoff) {
    return made_by([&] { return iwmf::blur(shape, vertical, horizontal, cutoff); });
  });
  type.def_static("block_downscale", [](const Shape& shape, std::size_t factor) {
    return made_by([&] { return iwmf::block_downscale(shape, factor); });
  });
  type.def_static("bicubic_downscale", [](const Shape& shape, std::size_t factor) {
    return made_by([&] { return iwmf::bicubic_downscale(shape, factor); });
  });
  type.def_static("bicubic_downscale", [](const Shape& shape, std::size_t factor, double cutoff) {
    return made_by([&] { return iwmf::bicubic_downscale(shape, factor, cutoff); });
  });
  type.def_static("walsh_hadamard", [](const Shape& shape, double share, std::uint64_t seed) {
    return made_by([&] { return iwmf::WalshHadamard(shape, share, seed); });
  });
  type.def_static("dense", [](const Shape& shape, const Given<double, 2>& matrix) {
    return made_by([&] { return iwmf::DenseDegradation(shape, to_tensor<2>(matrix)); });
  });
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
      .def("degrade", degrade<float>, "image"_a.noconvert())
      .def("degrade", degrade<std::uint8_t>, "image"_a.noconvert())
      .def("pseudo_inverse", pseudo_inverse<float>, "measurement"_a.noconvert())
      .def("pseudo_inverse", pseudo_inverse<std::uint8_t>, "measurement"_a.noconvert());
  module.def("gaussian_kernel", iwmf::gaussian_kernel, "deviation"_a);

  nb::class_<iwmf::DdrmSettings>(module, "DdrmSettings")
      .def(nb::init<>())
      .def_rw("sigma", &iwmf::DdrmSettings::sigma)
      .def_rw("steps", &iwmf::DdrmSettings::steps)
      .def_rw("eta", &iwmf::DdrmSettings::eta)
      .def_rw("eta_b", &iwmf::DdrmSettings::eta_b)
      .def_rw("timesteps", &iwmf::DdrmSettings::timesteps);
  const auto bind_restore = [&](auto function) {
    module.def("restore", function, "network"_a, "degradation"_a, "measurement"_a.noconvert(), "settings"_a,
               "options"_a);
  };
  bind_restore(restore<float>);
  bind_restore(restore<std::uint8_t>);
}

}  // namespace native
