// The registry, its purifiers, and certify.

#include <iwmf/io/method_json.hpp>
#include <iwmf/io/models.hpp>
#include <iwmf/purifiers/certify.hpp>

#include "bindings.hpp"

namespace native {
namespace {

using Method = iwmf::Method<float>;

/// An iwmf::Autoencoder over the class of that name in iwmf/_onnx.py.
struct PythonAutoencoder {
  using Scalar = float;
  nb::handle model;
  iwmf::Shape decoded = nb::cast<iwmf::Shape>(model.attr("shape"));

  struct Encoded {
    std::vector<float> mean, log_variance;
    SharedObject skipped;
  };

  [[nodiscard]] iwmf::Shape shape() const { return decoded; }

  [[nodiscard]] Encoded encode(const iwmf::Batch<float>& small, iwmf::Context& /*context*/) const {
    return with_gil([&] {
      const nb::object returned = model.attr("encode")(to_numpy(small));
      return Encoded{vector_from(returned[0]), vector_from(returned[1]), share(returned[2])};
    });
  }

  [[nodiscard]] iwmf::Batch<float> decode(const iwmf::Codes<float>& codes, const Encoded& encoded,
                                          iwmf::Context& /*context*/) const {
    return with_gil(
        [&] { return tensor_from<4>(model.attr("decode")(to_numpy(codes), nb::handle(encoded.skipped.get()))); });
  }
};

/// `opener` has autoencoder() and agent(), which open the networks of `folder`.
Method make_method(const iwmf::MethodRequest& request, const std::optional<Network>& network,
                   const std::filesystem::path& folder, nb::handle opener) {
  iwmf::Models<float> models = iwmf::open_models(iwmf::ModelNeed::folder, folder);
  if (network) models.network = [&] { return *network; };
  models.avae = [&](iwmf::AvaeSettings settings) -> iwmf::AnyPurifier<float> {
    iwmf::check_model_folder(folder, "avae");
    const nb::object model = opener.attr("autoencoder")();
    settings.shrink = nb::cast<int>(model.attr("shrink"));
    return iwmf::Avae(PythonAutoencoder{model}, settings);
  };
  models.pin_agent = [&]() -> iwmf::Models<float>::Agent {
    iwmf::check_model_folder(folder, "pin");
    const nb::object owned = opener.attr("agent")();
    return [agent = nb::handle(owned)](const iwmf::Image<float>& face, const std::vector<float>&, iwmf::Context&) {
      return with_gil([&] { return vector_from(agent(to_numpy(face))); });
    };
  };
  return iwmf::make_method(request, models);
}

template <class T>
Returned<T> purify(const Method& method, const Given<T, 4>& images, const iwmf::RunOptions& given) {
  const auto work = [&](const iwmf::RunOptions& options) {
    return Result<T>(method.purifier.batch(to_tensor<4>(images), options));
  };
  return interruptibly(given, work).to_numpy();
}

/// `decide(sample)` numbers the answers. Returns the answer or None, the radius, the probability, and the votes.
auto certify(const Network& network, const Given<float, 3>& image, nb::handle decide, std::optional<double> sigma,
             const iwmf::CertifySettings& settings, const iwmf::RunOptions& given) {
  const iwmf::OneShot denoiser(network, {.sigma = sigma.value_or(iwmf::OneShotSettings::paper().sigma)});
  const auto ask = [decide](const iwmf::Image<float>& sample) {
    return with_gil([&] { return nb::cast<std::size_t>(decide(to_numpy(sample))); });
  };
  const auto found = interruptibly(given, [&](const iwmf::RunOptions& options) {
    return iwmf::certify(denoiser, to_tensor<3>(image), ask, settings, options);
  });
  return std::tuple(found.answer, found.radius, found.probability, found.votes);
}

void bind_registry(nb::module_& module) {
  nb::enum_<iwmf::ModelNeed>(module, "ModelNeed")
      .value("none", iwmf::ModelNeed::none)
      .value("network", iwmf::ModelNeed::network)
      .value("folder", iwmf::ModelNeed::folder);
  nb::class_<iwmf::SettingInfo>(module, "SettingInfo")
      .def_prop_ro("name", [](const iwmf::SettingInfo& info) { return info.field.name; })
      .def_prop_ro("help", [](const iwmf::SettingInfo& info) { return info.field.help; })
      .def_ro("choices", &iwmf::SettingInfo::choices)
      .def_ro("usual", &iwmf::SettingInfo::usual);
  nb::class_<iwmf::MethodInfo>(module, "MethodInfo")
      .def_ro("name", &iwmf::MethodInfo::name)
      .def_ro("help", &iwmf::MethodInfo::help)
      .def_ro("settings", &iwmf::MethodInfo::settings);
  nb::class_<iwmf::MethodRequest>(module, "MethodRequest")
      .def(
          "__init__",
          [](iwmf::MethodRequest* self, std::string method, std::string preset, iwmf::SettingTexts settings,
             std::vector<std::string> reserved) {
            const auto spell = [reserved = std::move(reserved)](std::string_view name) {
              return std::string(name) + (std::count(reserved.begin(), reserved.end(), name) != 0 ? "_" : "");
            };
            new (self) iwmf::MethodRequest{std::move(method), std::move(preset), std::move(settings), spell};
          },
          "method"_a, "preset"_a, "settings"_a, "reserved"_a);
  module.attr("preset_names") = nb::cast(iwmf::preset_names);
  module.def("methods", [] { return iwmf::methods(); });
  module.def(
      "check_request", [](const iwmf::MethodRequest& request) { return iwmf::check_request(request); }, "request"_a);
}

}  // namespace

void bind_methods(nb::module_& module) {
  bind_registry(module);
  nb::class_<Method>(module, "Method")
      .def_ro("name", &Method::name)
      .def("settings_json", [](const Method& method) { return iwmf::settings_json(method).dump(); })
      .def("scales", [](const Method& method, iwmf::Size image) { return method.purifier.scales(image); })
      .def("purify", purify<float>, "images"_a.noconvert(), "options"_a)
      .def("purify", purify<std::uint8_t>, "images"_a.noconvert(), "options"_a);
  module.def("scales_for", iwmf::scales_for, "image"_a, "size"_a.none(), "multiscale"_a);
  module.def("make_method", make_method, "request"_a, "network"_a.none(), "folder"_a, "opener"_a.none());

  nb::class_<iwmf::CertifySettings>(module, "CertifySettings")
      .def(nb::init<>())
      .def_rw("selection_draws", &iwmf::CertifySettings::selection_draws)
      .def_rw("draws", &iwmf::CertifySettings::draws)
      .def_rw("alpha", &iwmf::CertifySettings::alpha);
  module.def("certify", certify, "network"_a, "image"_a, "decide"_a, "sigma"_a.none(), "settings"_a, "options"_a);
}

}  // namespace native
