// The guard, and its calibration.

#include <iwmf/guard/guard.hpp>
#include <iwmf/io/calibration.hpp>

#include "bindings.hpp"

namespace native {
namespace {

using iwmf::Calibration;
using iwmf::Guard;
using Pictures = std::vector<std::variant<Given<std::uint8_t, 3>, Given<float, 3>>>;

/// Each is converted only when the guard asks for it, without the GIL.
iwmf::Photos photos_of(const Pictures& pictures) {
  return {pictures.size(), [&pictures](std::size_t index) {
            return std::visit([](const auto& array) { return to_tensor<3>(array); }, pictures[index]);
          }};
}

iwmf::Templates templates_of(const Given<float, 2>& rows) { return {rows.data(), rows.shape(0), rows.shape(1)}; }

Guard make_guard(nb::handle model, std::optional<iwmf::Size> size, const iwmf::Method<float>& method,
                 const std::optional<Calibration>& calibration, nb::handle hardened) {
  const auto running = [](nb::handle function) {
    return [function](const iwmf::Batch<float>& images) {
      return with_gil([&] { return tensor_from<2>(function(to_numpy(images))); });
    };
  };
  return without_gil([&] {
    const Guard guard({running(model), size}, method, calibration);
    return hardened.is_none() ? guard : guard.hardened(running(hardened));
  });
}

Guard calibrated(const Guard& guard, const Pictures& photos, const std::optional<Pictures>& genuine,
                 const iwmf::CalibrationSettings& settings, const iwmf::RunOptions& given) {
  return interruptibly(given, [&](const iwmf::RunOptions& options) {
    return genuine ? guard.calibrated(photos_of(photos), photos_of(*genuine), settings, options)
                   : guard.calibrated(photos_of(photos), settings, options);
  });
}

/// A result is a tuple of the fields of its class in iwmf/guard/_results.py.
template <class... More>
nb::tuple fields_of(const iwmf::Screening& found, const More&... more) {
  return nb::make_tuple(found.suspected, found.agreement, found.noise, found.agreement_passed, found.noise_passed,
                        found.retake, std::string(found.retake_reason), more...);
}

auto match(const Guard& guard, const Pictures& presented, const Given<float, 2>& rows, bool search,
           const iwmf::RunOptions& given) {
  const std::vector<iwmf::Verdict> verdicts = interruptibly(given, [&](const iwmf::RunOptions& options) {
    return search ? guard.identify(photos_of(presented), templates_of(rows), options)
                  : guard.verify(photos_of(presented), templates_of(rows), options);
  });
  nb::list results;
  for (const iwmf::Verdict& v : verdicts) {
    results.append(fields_of(v, v.accepted, v.score, v.raw_score, v.score_passed, v.raw_score_passed, v.match,
                             v.reason(), v.hardened_score, v.hardened_score_passed));
  }
  return results;
}

auto classify(const Guard& guard, const Pictures& images, const iwmf::RunOptions& given) {
  const auto work = [&](const iwmf::RunOptions& options) { return guard.classify(photos_of(images), options); };
  nb::list results;
  for (const iwmf::Classification& answer : interruptibly(given, work)) {
    auto scores = xt::xtensor<float, 1>::from_shape({answer.scores.size()});
    std::copy(answer.scores.begin(), answer.scores.end(), scores.data());
    results.append(fields_of(answer, answer.label, answer.raw_label, to_numpy(std::move(scores)).cast()));
  }
  return results;
}

auto screen(const Guard& guard, const Pictures& images, const std::optional<Pictures>& purified,
            const iwmf::RunOptions& given) {
  const auto work = [&](const iwmf::RunOptions& options) {
    return purified ? guard.screen(photos_of(images), photos_of(*purified), options)
                    : guard.screen(photos_of(images), options);
  };
  nb::list results;
  for (const iwmf::Screening& found : interruptibly(given, work)) results.append(fields_of(found));
  return results;
}

void bind_calibration(nb::module_& module) {
  using Settings = iwmf::CalibrationSettings;
  nb::class_<Settings> settings(module, "CalibrationSettings");
  settings.def(nb::init<>())
      .def_rw("false_accepts", &Settings::false_accepts)
      .def_rw("false_alarms", &Settings::false_alarms)
      .def_rw("false_rejects", &Settings::false_rejects)
      .def_rw("noise_test", &Settings::noise_test)
      .def_rw("embeddings", &Settings::embeddings)
      .def_rw("size", &Settings::size);

  nb::class_<Calibration>(module, "Calibration")
      .def_static("load", iwmf::load_calibration, "file"_a)
      .def_static("from_json", iwmf::calibration_from_json, "text"_a)
      .def("to_json", iwmf::calibration_to_json)
      .def(
          "save",
          [](const Calibration& self, const std::filesystem::path& file) { iwmf::save_calibration(file, self); },
          "file"_a);
}

}  // namespace

void bind_guard(nb::module_& module) {
  bind_calibration(module);
  nb::class_<Guard>(module, "Guard")
      .def_prop_ro("calibration", [](const Guard& guard) { return guard.calibration(); })
      .def("calibrated", calibrated, "photos"_a.noconvert(), "genuine"_a.none().noconvert(), "settings"_a, "options"_a)
      .def(
          "enrol",
          [](const Guard& guard, const Pictures& photos) {
            return to_numpy(without_gil([&] { return guard.enrol(photos_of(photos)); }));
          },
          "photos"_a.noconvert())
      .def("match", match, "presented"_a.noconvert(), "templates"_a, "search"_a, "options"_a)
      .def("classify", classify, "images"_a.noconvert(), "options"_a)
      .def("screen", screen, "images"_a.noconvert(), "purified"_a.none().noconvert(), "options"_a);
  module.def("make_guard", make_guard, "model"_a, "size"_a.none(), "method"_a, "calibration"_a.none(),
             "hardened"_a.none());
}

}  // namespace native
