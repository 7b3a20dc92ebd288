// Score networks: the built-in one, checkpoints, and Python functions.

#include <nanobind/stl/function.h>

#include <iwmf/io/model_files.hpp>
#include <iwmf/io/models.hpp>
#include <iwmf/io/network_settings.hpp>

#include "bindings.hpp"

namespace native {
namespace {

void bind_choices(nb::module_& module) {
  nb::class_<iwmf::Schedule>(module, "Schedule")
      .def(nb::init<std::vector<double>>(), "betas"_a)
      .def_static("linear", [] { return iwmf::Schedule::linear(); })
      .def_static("scaled_linear", [] { return iwmf::Schedule::scaled_linear(); })
      .def_static("cosine", [] { return iwmf::Schedule::cosine(); });
  nb::enum_<iwmf::PredictionType>(module, "PredictionType")
      .value("noise", iwmf::PredictionType::noise)
      .value("clean", iwmf::PredictionType::clean)
      .value("velocity", iwmf::PredictionType::velocity)
      .value("score", iwmf::PredictionType::score);
  nb::enum_<iwmf::Precision>(module, "Precision")
      .value("float32", iwmf::Precision::float32)
      .value("int16", iwmf::Precision::int16);
  nb::enum_<iwmf::Student>(module, "Student")
      .value("balanced", iwmf::Student::balanced)
      .value("fast", iwmf::Student::fast);
  module.def("student_sigma", iwmf::student_sigma, "student"_a);
  nb::enum_<iwmf::InstructionSet> sets(module, "InstructionSet");
  for (const iwmf::InstructionSet set : iwmf::available_instruction_sets()) sets.value(iwmf::name_of(set).data(), set);
}

void bind_checkpoints(nb::module_& module) {
  using iwmf::LoadOptions;
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::init<>())
      .def_rw("instruction_set", &LoadOptions::instruction_set)
      .def_rw("precision", &LoadOptions::precision)
      .def_rw("any_size", &LoadOptions::any_size)
      .def_rw("variant", &LoadOptions::variant)
      .def_rw("prefix", &LoadOptions::prefix)
      .def_rw("config", &LoadOptions::config)
      .def_rw("groups", &LoadOptions::groups)
      .def_rw("head_width", &LoadOptions::head_width)
      .def_rw("heads", &LoadOptions::heads)
      .def_rw("up_heads", &LoadOptions::up_heads)
      .def_rw("new_attention_order", &LoadOptions::new_attention_order)
      .def_rw("schedule", &LoadOptions::schedule)
      .def_rw("prediction", &LoadOptions::prediction)
      .def_rw("max_parameters", &LoadOptions::max_parameters)
      .def_rw("size", &LoadOptions::size);

  module.def("is_builtin_model", iwmf::is_builtin_model, "model"_a);
  module.def("is_onnx_model", iwmf::is_onnx_model, "model"_a);
  module.def("fetch_model_files", iwmf::fetch_model_files, "files"_a, "variant"_a, "fetch"_a);
  module.def(
      "open_network",
      [](const std::filesystem::path& model, const LoadOptions& given) {
        return without_gil([&] { return iwmf::open_models(iwmf::ModelNeed::network, model, given).network(); });
      },
      "model"_a, "options"_a);
  module.def(
      "builtin_weights",
      [](std::optional<iwmf::Student> student) {
        nb::dict weights;
        for (const auto& [name, values] : iwmf::builtin_weights(student)) {
          auto flat = xt::xtensor<float, 1>::from_shape({values.size()});
          std::copy(values.begin(), values.end(), flat.data());
          weights[name.c_str()] = to_numpy(std::move(flat));
        }
        return weights;
      },
      "student"_a = nb::none());
}

/// `predict(x, t)` returns the prediction, and the variance or None.
Network function_network(nb::handle predict, const iwmf::NetworkSettings& settings) {
  return iwmf::make_network(
      [predict](const iwmf::Batch<float>& x, int timestep) {
        return with_gil([&] {
          const nb::object returned = predict(to_numpy(x), timestep);
          const nb::object variance = returned[1];
          return iwmf::Prediction<float>{tensor_from<4>(returned[0]),
                                         variance.is_none() ? iwmf::Batch<float>() : tensor_from<4>(variance)};
        });
      },
      settings);
}

void bind_functions(nb::module_& module) {
  using Settings = iwmf::NetworkSettings;
  nb::class_<Settings> settings(module, "NetworkSettings");
  const auto bind_info = [&]<class Value>(const char* name, Value iwmf::NetworkInfo::*member) {
    settings.def_prop_rw(
        name, [member](const Settings& owner) { return owner.info.*member; },
        [member](Settings& owner, Value value) { owner.info.*member = value; });
  };
  settings.def(nb::init<>())
      .def_rw("schedule", &Settings::schedule)
      .def_rw("prediction", &Settings::prediction)
      .def_prop_rw(
          "learned_variance",
          [](const Settings& owner) { return owner.info.variance == iwmf::Variance::learned_range; },
          [](Settings& owner, bool learned) {
            if (learned) owner.info.variance = iwmf::Variance::learned_range;
          });
  bind_info("size", &iwmf::NetworkInfo::size);
  bind_info("size_multiple", &iwmf::NetworkInfo::size_multiple);
  bind_info("channels", &iwmf::NetworkInfo::channels);
  bind_info("batch_pixels", &iwmf::NetworkInfo::batch_pixels);

  module.def("read_network_settings", iwmf::read_network_settings, "file"_a, "options"_a);
  module.def("function_network", function_network, "predict"_a, "settings"_a);
}

}  // namespace

void bind_networks(nb::module_& module) {
  nb::class_<Network>(module, "Network")
      .def_prop_ro("size", [](const Network& network) { return network.info().size; })
      .def_prop_ro("size_multiple", [](const Network& network) { return network.info().size_multiple; })
      .def_prop_ro("channels", [](const Network& network) { return network.info().channels; })
      .def_prop_ro("betas", [](const Network& network) { return network.schedule().betas(); });
  bind_choices(module);
  bind_checkpoints(module);
  bind_functions(module);
}

}  // namespace native
