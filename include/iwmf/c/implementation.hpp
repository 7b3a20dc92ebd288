#pragma once
// Defines the functions of iwmf.h. One unit includes it: libiwmf's, or your own.
// With IWMF_C_WITH_ONNX it opens ONNX models too, and needs ONNX Runtime.

#include <iwmf/c/iwmf.h>

#include <atomic>
#include <iwmf/c/gallery.hpp>
#include <iwmf/c/guard.hpp>
#include <iwmf/io/method_json.hpp>
#include <iwmf/io/models.hpp>

#ifdef IWMF_C_WITH_ONNX
#include <iwmf/io/onnx_models.hpp>
#endif

// NOLINTBEGIN(misc-definitions-in-headers)

namespace {
namespace iwmf_c {

/// What would be ignored is refused: it would leave the user with another defence than they believe.
iwmf::Models<float> open_models(const iwmf::MethodRequest& request, const char* model, unsigned flags) {
  const auto need_that = [](bool met, const std::string& message) {
    if (!met) throw Error(ErrorKind::bad_setting, message);
  };
  const iwmf::ModelNeed need = iwmf::check_request(request);
  const std::string_view name = model == nullptr ? "builtin" : model;
  const std::filesystem::path path = path_of(name);
  const bool any_size = (flags & IWMF_ANY_SIZE) != 0, int16 = (flags & IWMF_PRECISION_INT16) != 0;
  need_that(flags <= (IWMF_ANY_SIZE | IWMF_PRECISION_INT16),
            "flags must be 0, IWMF_ANY_SIZE, IWMF_PRECISION_INT16 or both, but are " + std::to_string(flags));
  need_that(!name.empty(), "the model's path is empty; pass NULL for the built-in network");
  need_that(need != iwmf::ModelNeed::none || iwmf::is_builtin_model(path),
            "method " + request.method + " uses no model; pass NULL");
  need_that(flags == 0 || (need == iwmf::ModelNeed::network && !iwmf::is_onnx_model(path)),
            std::string(any_size ? "IWMF_ANY_SIZE" : "IWMF_PRECISION_INT16") + " needs a method that runs a U-Net");
  const iwmf::Precision precision = int16 ? iwmf::Precision::int16 : iwmf::Precision::float32;
  iwmf::Models<float> models = iwmf::open_models(need, path, {.any_size = any_size, .precision = precision});
#ifdef IWMF_C_WITH_ONNX
  iwmf::add_onnx(models, need, path);
#endif
  return models;
}

iwmf::Image<float> purified(const iwmf_purifier& purifier, iwmf::Image<float> image, const iwmf_options* options) {
  return purifier.method.purifier(std::move(image), run_options(options));
}

/// Made on first use without a lock, which a fork could leave held, and never freed.
const std::vector<const char*>& method_names() {
  struct List {
    std::vector<iwmf::MethodInfo> methods = iwmf::methods();
    std::vector<const char*> names;
  };
  static constinit std::atomic<List*> kept = nullptr;
  if (kept == nullptr) {
    auto* const list = new List;
    for (const iwmf::MethodInfo& method : list->methods) list->names.push_back(method.name.c_str());
    if (List* none = nullptr; !kept.compare_exchange_strong(none, list)) delete list;
  }
  return kept.load()->names;
}

}  // namespace iwmf_c
}  // namespace

const char* iwmf_last_error() { return iwmf_c::last_error.data(); }

const char* iwmf_version() { return IWMF_C_VERSION; }

iwmf_status iwmf_instruction_set(const char** name) {
  return iwmf_c::status_of(
      [&] { *iwmf_c::given(name, "name") = iwmf::name_of(iwmf::available_instruction_sets().back()).data(); });
}

iwmf_status iwmf_methods(const char* const** names, size_t* count) {
  return iwmf_c::status_of([&] {
    *iwmf_c::given(names, "names") = iwmf_c::method_names().data();
    *iwmf_c::given(count, "count") = iwmf_c::method_names().size();
  });
}

iwmf_status iwmf_purifier_create(const char* method, const char* preset, const char* settings, const char* model,
                                 iwmf_purifier** purifier) {
  return iwmf_purifier_create_with_flags(method, preset, settings, model, 0, purifier);
}

iwmf_status iwmf_purifier_create_with_flags(const char* method, const char* preset, const char* settings,
                                            const char* model, unsigned flags, iwmf_purifier** purifier) {
  using namespace iwmf_c;
  return status_of([&] {
    *given(purifier, "purifier") = nullptr;
    const iwmf::MethodRequest request{text_or_empty(method), text_or_empty(preset), split_settings(settings)};
    const iwmf::Method<float> made = iwmf::make_method(request, open_models(request, model, flags));
    *purifier = new iwmf_purifier{made, iwmf::settings_json(made).dump()};
  });
}

iwmf_status iwmf_purifier_destroy(iwmf_purifier* purifier) {
  delete purifier;
  return IWMF_OK;
}

iwmf_status iwmf_purifier_settings(const iwmf_purifier* purifier, const char** json) {
  using namespace iwmf_c;
  return status_of([&] { *given(json, "json") = given(purifier, "purifier")->settings.c_str(); });
}

iwmf_status iwmf_purify_bytes(const iwmf_purifier* purifier, const uint8_t* in, uint8_t* out, size_t height,
                              size_t width, iwmf_order order, size_t row_stride, const iwmf_options* options) {
  using namespace iwmf_c;
  return status_of([&] {
    given(purifier, "purifier"), given(in, "in"), given(out, "out");
    const Layout layout(height, width, order, row_stride, 1);
    iwmf::to_bytes(purified(*purifier, iwmf::from_bytes({in, layout.bytes}, layout), options), {out, layout.bytes},
                   layout);
  });
}

iwmf_status iwmf_purify_floats(const iwmf_purifier* purifier, const float* in, float* out, size_t height, size_t width,
                               iwmf_order order, size_t row_stride, const iwmf_options* options) {
  using namespace iwmf_c;
  return status_of([&] {
    given(purifier, "purifier"), given(in, "in"), given(out, "out");
    const Layout layout(height, width, order, row_stride, sizeof(float));
    const iwmf::Image<float> image = purified(*purifier, layout.image_of(in), options);
    layout.for_each_value([&](std::size_t theirs, std::size_t ours) { out[theirs] = image.data()[ours]; },
                          sizeof(float));
  });
}

iwmf_status iwmf_options_create(iwmf_options** options) {
  return iwmf_c::status_of([&] {
    *iwmf_c::given(options, "options") = nullptr;
    *options = new iwmf_options;
  });
}

iwmf_status iwmf_options_destroy(iwmf_options* options) {
  delete options;
  return IWMF_OK;
}

iwmf_status iwmf_options_set_seed(iwmf_options* options, uint64_t seed) {
  return iwmf_c::status_of([&] { iwmf_c::given(options, "options")->run.seed = seed; });
}

iwmf_status iwmf_options_set_image_id(iwmf_options* options, uint64_t image_id) {
  return iwmf_c::status_of([&] { iwmf_c::given(options, "options")->run.image_ids = {image_id}; });
}

iwmf_status iwmf_options_set_threads(iwmf_options* options, size_t threads) {
  return iwmf_c::status_of([&] { iwmf_c::given(options, "options")->run.threads = threads; });
}

iwmf_status iwmf_options_set_stop(iwmf_options* options, int (*stop)(void*), void* data) {
  return iwmf_c::status_of([&] {
    iwmf_c::given(options, "options")->run.stop = nullptr;
    if (stop != nullptr) options->run.stop = [=] { return stop(data) != 0; };
  });
}

// NOLINTEND(misc-definitions-in-headers)
