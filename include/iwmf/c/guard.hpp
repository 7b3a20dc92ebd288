#pragma once
// The part of implementation.hpp that defines the guard's functions.

#include <iwmf/c/guard_boundary.hpp>

// NOLINTBEGIN(misc-definitions-in-headers)

iwmf_status iwmf_image_from_bytes(const uint8_t* in, size_t height, size_t width, iwmf_order order, size_t row_stride,
                                  iwmf_image** image) {
  using namespace iwmf_c;
  return status_of([&] {
    *given(image, "image") = nullptr;
    const Layout layout(height, width, order, row_stride, 1);
    *image = new iwmf_image{iwmf::from_bytes({given(in, "in"), layout.bytes}, layout)};
  });
}

iwmf_status iwmf_image_from_floats(const float* in, size_t height, size_t width, iwmf_order order, size_t row_stride,
                                   iwmf_image** image) {
  using namespace iwmf_c;
  return status_of([&] {
    *given(image, "image") = nullptr;
    *image = new iwmf_image{Layout(height, width, order, row_stride, sizeof(float)).image_of(given(in, "in"))};
  });
}

iwmf_status iwmf_image_destroy(iwmf_image* image) {
  delete image;
  return IWMF_OK;
}

iwmf_status iwmf_align(const iwmf_image* photo, const float* landmarks, size_t size, float* crop) {
  using namespace iwmf_c;
  return status_of([&] {
    given(photo, "photo"), given(landmarks, "landmarks"), given(crop, "crop");
    const iwmf::Image<float> face = iwmf::align(photo->values, iwmf::landmarks_from({landmarks, 10}).front(), size);
    auto rgb = iwmf::detail::empty_batch<float>(1, {size, size, 3});
    iwmf::detail::guard::put_photo(face, rgb, 0);
    std::copy_n(rgb.data(), rgb.size(), crop);
  });
}

iwmf_status iwmf_guard_create(iwmf_model model, void* data, size_t row_length, const iwmf_purifier* purifier,
                              const char* calibration, iwmf_guard** guard) {
  using namespace iwmf_c;
  return status_of([&] {
    *given(guard, "guard") = nullptr;
    given(model, "model"), given(purifier, "purifier");
    std::optional<iwmf::Calibration> stored;
    if (calibration != nullptr) stored = iwmf::load_calibration(path_of(calibration));
    *guard = new iwmf_guard{{guarded_model(model, data, row_length), purifier->method, stored}, row_length};
  });
}

iwmf_status iwmf_guard_destroy(iwmf_guard* guard) {
  delete guard;
  return IWMF_OK;
}

iwmf_status iwmf_guard_hardened(const iwmf_guard* guard, iwmf_model copy, void* data, iwmf_guard** hardened) {
  using namespace iwmf_c;
  return derived(guard, hardened, [&](const iwmf::Guard& own) {
    return own.hardened(guarded_model(given(copy, "copy"), data, guard->row_length));
  });
}

iwmf_status iwmf_guard_detector(const iwmf_guard* guard, iwmf_detector detector, void* data, iwmf_guard** made) {
  using namespace iwmf_c;
  return derived(guard, made,
                 [&](const iwmf::Guard& own) { return own.detector(detector_of(given(detector, "detector"), data)); });
}

iwmf_status iwmf_guard_calibrated(const iwmf_guard* guard, iwmf_image* const* enrolled, iwmf_image* const* genuine,
                                  size_t count, const char* settings, const iwmf_options* options,
                                  iwmf_guard** calibrated) {
  using namespace iwmf_c;
  return derived(guard, calibrated, [&](const iwmf::Guard& own) {
    const iwmf::Photos first = photos_of(given(enrolled, "enrolled"), count);
    const iwmf::CalibrationSettings asked = calibration_settings(settings, genuine != nullptr);
    return genuine != nullptr ? own.calibrated(first, photos_of(genuine, count), asked, for_many(options))
                              : own.calibrated(first, asked, for_many(options));
  });
}

iwmf_status iwmf_guard_calibrated_people(const iwmf_guard* guard, iwmf_image* const* photos, const char* const* people,
                                         size_t count, const char* settings, const iwmf_options* options,
                                         iwmf_guard** calibrated) {
  using namespace iwmf_c;
  return derived(guard, calibrated, [&](const iwmf::Guard& own) {
    return own.calibrated(photos_of(photos, count), names_of(people, count), calibration_settings(settings, true),
                          for_many(options));
  });
}

iwmf_status iwmf_guard_refreshed(const iwmf_guard* guard, iwmf_image* const* photos, size_t count, const char* settings,
                                 const iwmf_options* options, iwmf_guard** refreshed) {
  using namespace iwmf_c;
  return derived(guard, refreshed, [&](const iwmf::Guard& own) {
    return own.refreshed(photos_of(photos, count), calibration_settings(settings, false), for_many(options));
  });
}

iwmf_status iwmf_guard_calibration(const iwmf_guard* guard, const char** json) {
  using namespace iwmf_c;
  return status_of([&] {
    static_cast<void>(given(guard, "guard")->guard.calibration());  // which throws if there is none
    *given(json, "json") = guard->json.c_str();
  });
}

iwmf_status iwmf_guard_save_calibration(const iwmf_guard* guard, const char* path) {
  using namespace iwmf_c;
  return status_of(
      [&] { iwmf::save_calibration(path_of(given(path, "path")), given(guard, "guard")->guard.calibration()); });
}

iwmf_status iwmf_guard_enrol(const iwmf_guard* guard, const iwmf_image* photo, float* enrolled) {
  using namespace iwmf_c;
  return status_of([&] {
    given(guard, "guard"), given(photo, "photo"), given(enrolled, "enrolled");
    const std::vector<float> values = guard->guard.enrol(photo->values);
    std::copy(values.begin(), values.end(), enrolled);
  });
}

iwmf_status iwmf_guard_verify(const iwmf_guard* guard, const iwmf_image* presented, const float* enrolled,
                              const iwmf_options* options, int* accepted, iwmf_details** details) {
  size_t match = 0;
  return iwmf_guard_identify(guard, presented, enrolled, 1, options, accepted, &match, details);
}

iwmf_status iwmf_guard_identify(const iwmf_guard* guard, const iwmf_image* presented, const float* gallery,
                                size_t count, const iwmf_options* options, int* accepted, size_t* match,
                                iwmf_details** details) {
  using namespace iwmf_c;
  return answered(accepted, 0, details, [&](iwmf_details& found) {
    given(guard, "guard"), given(presented, "presented"), given(gallery, "enrolled or gallery"), given(match, "match");
    if (count > PTRDIFF_MAX / sizeof(float) / guard->row_length)
      throw Error("the gallery is too large to address; is count negative?");
    const iwmf::Verdict verdict =
        guard->guard.identify(presented->values, {gallery, count, guard->row_length}, run_options(options));
    *match = verdict.match;
    return recorded(verdict, found);
  });
}

iwmf_status iwmf_guard_classify(const iwmf_guard* guard, const iwmf_image* image, const iwmf_options* options,
                                size_t* label, int* suspected, iwmf_details** details) {
  using namespace iwmf_c;
  return answered(suspected, 1, details, [&](iwmf_details& found) {
    given(guard, "guard"), given(image, "image"), given(label, "label");
    const iwmf::Classification answer = guard->guard.classify(image->values, run_options(options));
    record(answer, found);
    found.numbers["raw_label"] = static_cast<double>(answer.raw_label);
    *label = answer.label;
    return answer.suspected;
  });
}

iwmf_status iwmf_guard_screen(const iwmf_guard* guard, const iwmf_image* image, const iwmf_options* options,
                              int* suspected, iwmf_details** details) {
  using namespace iwmf_c;
  return answered(suspected, 1, details, [&](iwmf_details& found) {
    const iwmf::Screening screening =
        given(guard, "guard")->guard.screen(given(image, "image")->values, run_options(options));
    record(screening, found);
    return screening.suspected;
  });
}

iwmf_status iwmf_details_number(const iwmf_details* details, const char* name, double* value) {
  using namespace iwmf_c;
  return status_of([&] {
    const auto found = given(details, "details")->numbers.find(given(name, "name"));
    if (found == details->numbers.end()) {
      throw Error(ErrorKind::bad_setting, std::string("these details have no number '") + name + "'");
    }
    *given(value, "value") = found->second;
  });
}

iwmf_status iwmf_details_reason(const iwmf_details* details, const char** reason) {
  using namespace iwmf_c;
  return status_of([&] { *given(reason, "reason") = given(details, "details")->reason.c_str(); });
}

iwmf_status iwmf_details_destroy(iwmf_details* details) {
  delete details;
  return IWMF_OK;
}

// NOLINTEND(misc-definitions-in-headers)
