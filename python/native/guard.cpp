// The guard, its calibration and its gallery.

#include <iwmf/guard/guard.hpp>
#include <iwmf/io/calibration.hpp>
#include <iwmf/io/gallery.hpp>

#include "bindings.hpp"

namespace native {
namespace {

using iwmf::Calibration;
using iwmf::Gallery;
using iwmf::Guard;
using Names = std::vector<std::string>;

/// Of guard/_photos.py. Each is fetched only when the guard asks for it.
iwmf::Photos photos_of(nb::handle photos) {
  return {nb::len(photos), [photos](std::size_t index) {
            return with_gil([&] {
              const auto array = nb::cast<std::variant<Given<std::uint8_t, 3>, Given<float, 3>>>(photos[index], false);
              return std::visit([](const auto& values) { return to_tensor<3>(values); }, array);
            });
          }};
}

iwmf::Templates templates_of(const Given<float, 2>& rows) { return {rows.data(), rows.shape(0), rows.shape(1)}; }

std::vector<iwmf::Landmarks> landmarks_of(const Given<float, 3>& faces) {
  return iwmf::landmarks_from({faces.data(), faces.size()});
}

/// `function(images, seed, ids)`
struct FunctionPurifier : iwmf::detail::PurifierBase<FunctionPurifier, float> {
  nb::handle function;

  [[nodiscard]] iwmf::Batch<float> purify(iwmf::Batch<float> images, const iwmf::RunOptions& options) const {
    images = with_gil(
        [&] { return tensor_from<4>(function(to_numpy(std::move(images)), options.seed, options.image_ids)); });
    if (options.on_step) options.on_step({images.shape(0), images.shape(0)});
    return images;
  }
};

Guard make_guard(nb::handle model, std::optional<iwmf::Size> size, nb::handle purifier,
                 const std::optional<Calibration>& calibration, nb::handle hardened, nb::handle detector) {
  const auto running = [](nb::handle function) {
    return [function](const iwmf::Batch<float>& images) {
      return with_gil([&] { return tensor_from<2>(function(to_numpy(images))); });
    };
  };
  const auto detect = [detector](const iwmf::Image<float>& image) {
    return with_gil([&] { return landmarks_of(nb::cast<Given<float, 3>>(detector(to_numpy(image)))); });
  };
  const auto method = nb::isinstance<iwmf::Method<float>>(purifier)
                          ? nb::cast<iwmf::Method<float>>(purifier)
                          : iwmf::Method<float>{FunctionPurifier{{}, purifier}, "", {}};
  return without_gil([&] {
    Guard guard({running(model), size}, method, calibration);
    if (!detector.is_none()) guard = guard.detector(detect);
    return hardened.is_none() ? guard : guard.hardened(running(hardened));
  });
}

iwmf::RunOptions reporting(iwmf::RunOptions options, nb::handle progress) {
  if (progress.is_none()) return options;
  options.on_step = [progress](const iwmf::Progress& at) {
    with_gil([&] { return progress(at.done, at.total), true; });
  };
  return options;
}

Guard calibrated(const Guard& guard, nb::handle first, nb::handle second, const std::optional<Names>& people,
                 const iwmf::CalibrationSettings& settings, const iwmf::RunOptions& given, nb::handle progress) {
  const iwmf::Photos photos = photos_of(first), genuine = photos_of(second.is_none() ? first : second);
  return interruptibly(reporting(given, progress), [&](const iwmf::RunOptions& options) {
    if (people) return guard.calibrated(photos, *people, settings, options);
    return second.is_none() ? guard.calibrated(photos, settings, options)
                            : guard.calibrated(photos, genuine, settings, options);
  });
}

Guard refreshed(const Guard& guard, nb::handle images, const iwmf::CalibrationSettings& settings,
                const iwmf::RunOptions& given, nb::handle progress) {
  const iwmf::Photos photos = photos_of(images);
  return interruptibly(reporting(given, progress),
                       [&](const iwmf::RunOptions& options) { return guard.refreshed(photos, settings, options); });
}

nb::object enrol(const Guard& guard, nb::handle images, const std::optional<Names>& people) {
  const iwmf::Photos photos = photos_of(images);
  if (people) return nb::cast(without_gil([&] { return guard.enrol(photos, *people); }));
  return to_numpy(without_gil([&] { return guard.enrol(photos); })).cast();
}

/// A result is a tuple of the fields of its class in iwmf/guard/_results.py.
template <class... More>
nb::tuple fields_of(const iwmf::Screening& found, const More&... more) {
  return nb::make_tuple(found.suspected, found.agreement, found.noise, found.agreement_passed, found.noise_passed,
                        found.retake, std::string(found.retake_reason), more...);
}

/// A gallery is copied, so that another thread may change the caller's.
auto match(const Guard& guard, nb::handle images, const std::variant<Gallery, Given<float, 2>>& enrolled, bool search,
           const iwmf::RunOptions& given) {
  const iwmf::Photos photos = photos_of(images);
  const std::vector<iwmf::Verdict> verdicts = interruptibly(given, [&](const iwmf::RunOptions& options) {
    const auto against = [&](const auto& known) {
      return search ? guard.identify(photos, known, options) : guard.verify(photos, known, options);
    };
    return enrolled.index() == 0 ? against(std::get<0>(enrolled)) : against(templates_of(std::get<1>(enrolled)));
  });
  nb::list results;
  for (const iwmf::Verdict& v : verdicts) {
    results.append(fields_of(v, v.accepted, v.score, v.raw_score, v.score_passed, v.raw_score_passed, v.match,
                             v.reason(), v.hardened_score, v.hardened_score_passed,
                             v.person.empty() ? std::nullopt : std::optional(v.person)));
  }
  return results;
}

auto classify(const Guard& guard, nb::handle images, const iwmf::RunOptions& given) {
  const iwmf::Photos photos = photos_of(images);
  const auto work = [&](const iwmf::RunOptions& options) { return guard.classify(photos, options); };
  nb::list results;
  for (const iwmf::Classification& answer : interruptibly(given, work)) {
    auto scores = xt::xtensor<float, 1>::from_shape({answer.scores.size()});
    std::copy(answer.scores.begin(), answer.scores.end(), scores.data());
    results.append(fields_of(answer, answer.label, answer.raw_label, to_numpy(std::move(scores)).cast()));
  }
  return results;
}

auto screen(const Guard& guard, nb::handle images, nb::handle purified, const iwmf::RunOptions& given) {
  const iwmf::Photos photos = photos_of(images), ready = photos_of(purified.is_none() ? images : purified);
  const auto work = [&](const iwmf::RunOptions& options) {
    return purified.is_none() ? guard.screen(photos, options) : guard.screen(photos, ready, options);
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
      .def_rw("threshold", &Settings::threshold)
      .def_rw("cameras", &Settings::cameras)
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

void bind_gallery(nb::module_& module) {
  nb::class_<Gallery>(module, "Gallery")
      .def("__init__",
           [](Gallery* self, std::size_t width, std::vector<float> probe) {
             new (self) Gallery({width, std::move(probe)});
           })
      .def_static("load", iwmf::load_gallery)
      .def("save", [](const Gallery& self, const std::filesystem::path& file) { iwmf::save_gallery(file, self); })
      .def("add", [](Gallery& self, const std::string& person,
                     const Given<float, 2>& rows) { self.add(person, templates_of(rows)); })
      .def("merge", nb::overload_cast<const Gallery&>(&Gallery::add))
      .def("remove", &Gallery::remove)
      .def("only", &Gallery::operator[])
      .def("contains", &Gallery::contains)
      .def("size", &Gallery::size)
      .def("owners", &Gallery::owners)
      .def("people", [](const Gallery& self) { return Names(self.people().begin(), self.people().end()); })
      .def("model", [](const Gallery& self) { return std::pair(self.model().width, self.model().probe); })
      .def("templates", [](const Gallery& self) {
        auto rows = iwmf::ModelOutputs::from_shape({self.owners().size(), self.model().width});
        std::copy_n(self.templates()[0].data(), rows.size(), rows.data());
        return to_numpy(std::move(rows));
      });
}

}  // namespace

void bind_guard(nb::module_& module) {
  bind_calibration(module);
  bind_gallery(module);
  nb::class_<Guard>(module, "Guard")
      .def_prop_ro("sets_students_aside", &Guard::sets_students_aside)
      .def_prop_ro("calibration", [](const Guard& guard) { return guard.calibration(); })
      .def("calibrated", calibrated, "photos"_a, "genuine"_a.none(), "people"_a.none(), "settings"_a, "options"_a,
           "progress"_a.none())
      .def("refreshed", refreshed, "photos"_a, "settings"_a, "options"_a, "progress"_a.none())
      .def("enrol", enrol, "photos"_a, "people"_a.none())
      .def("match", match, "presented"_a, "enrolled"_a, "search"_a, "options"_a)
      .def("classify", classify, "images"_a, "options"_a)
      .def("screen", screen, "images"_a, "purified"_a.none(), "options"_a);
  module.def("make_guard", make_guard, "model"_a, "size"_a.none(), "purifier"_a, "calibration"_a.none(),
             "hardened"_a.none(), "detector"_a.none());
  module.def("align", [](const Given<float, 3>& image, const Given<float, 3>& face, iwmf::Size size) {
    return to_numpy(without_gil(
        [&] { return iwmf::detail::batch_of_one(iwmf::align(to_tensor<3>(image), landmarks_of(face).at(0), size)); }));
  });
  module.attr("camera_names") = iwmf::detail::guard::camera_names;
  module.def("through_camera", [](std::uint8_t camera, const Given<float, 3>& rgb, std::uint64_t image_id) {
    return to_numpy(
        iwmf::detail::guard::through_camera(iwmf::detail::guard::Camera{camera}, to_tensor<3>(rgb), image_id));
  });
}

}  // namespace native
