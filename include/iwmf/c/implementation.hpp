#pragma once
// Defines the functions of iwmf.h. One unit includes it: libiwmf's, or your own.
// With IWMF_C_WITH_ONNX it opens ONNX models too, and needs ONNX Runtime.

#include <iwmf/c/iwmf.h>

#include <atomic>
#include <iwmf/core/bytes.hpp>
#include <iwmf/io/method_json.hpp>
#include <iwmf/io/models.hpp>

#ifdef IWMF_C_WITH_ONNX
#include <iwmf/io/onnx_models.hpp>
#endif

// NOLINTBEGIN(misc-definitions-in-headers)

struct iwmf_purifier {
  iwmf::AnyPurifier<float> purify;
  std::string settings;
};

struct iwmf_options {
  iwmf::RunOptions run;
};

namespace {
namespace iwmf_c {

using iwmf::Error;
using iwmf::ErrorKind;

// An array needs no memory when there is none, and no destructor when a thread ends.
thread_local std::array<char, 2048> last_error{};

/// A long message loses its middle, since the value is in front of the advice. Characters stay whole.
void remember(std::string_view message) {
  char* end = last_error.data();
  const auto append = [&](std::string_view part) { end = std::copy(part.begin(), part.end(), end); };
  if (message.size() >= last_error.size()) {
    const auto character_at = [&](std::size_t at) {
      while (iwmf::io::character_length(message.substr(at)) == 0) --at;
      return at;
    };
    const std::size_t kept = last_error.size() / 2 - 8;
    append(message.substr(0, character_at(kept)));
    append(" ... ");
    message.remove_prefix(character_at(message.size() - kept));
  }
  append(message);
  *end = '\0';
}

static_assert(IWMF_BAD_SETTING == static_cast<int>(ErrorKind::bad_setting) &&
              IWMF_BAD_INPUT == static_cast<int>(ErrorKind::bad_input) &&
              IWMF_BAD_MODEL == static_cast<int>(ErrorKind::bad_model) && IWMF_IO == static_cast<int>(ErrorKind::io) &&
              IWMF_STOPPED == static_cast<int>(ErrorKind::stopped) &&
              IWMF_OUT_OF_MEMORY == static_cast<int>(ErrorKind::out_of_memory));

/// For use in a handler.
iwmf_status status_of_exception() noexcept {
  const auto failure = [](iwmf_status status, const char* message) {
    remember(iwmf::io::printable(message));
    return status;
  };
  try {
    try {
      throw;
    } catch (const Error& error) {
      return failure(static_cast<iwmf_status>(error.kind()), error.what());
    } catch (const std::filesystem::filesystem_error& error) {
      return failure(IWMF_IO, error.what());
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return failure(IWMF_UNEXPECTED, error.what());
    } catch (...) {
      return failure(IWMF_UNEXPECTED, "an exception of an unknown type was thrown");
    }
  } catch (...) {
    remember("there is not enough memory");
    return IWMF_OUT_OF_MEMORY;
  }
}

template <class Work>
iwmf_status status_of(const Work& work) noexcept {
  try {
    work();
    return IWMF_OK;
  } catch (...) {
    return status_of_exception();
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(std::string("the argument '") + name + "' must not be NULL");
  return pointer;
}

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

iwmf::SettingTexts split_settings(const char* text) {
  std::istringstream words(text_or_empty(text));
  words.imbue(std::locale::classic());
  iwmf::SettingTexts settings;
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw Error(ErrorKind::bad_setting, "a setting must be name=value, with no space inside, but is '" + word + "'");
    }
    settings.emplace_back(word.substr(0, equals), word.substr(equals + 1));
  }
  return settings;
}

/// What would be ignored is refused: it would leave the user with another defence than they believe.
iwmf::Models<float> open_models(const iwmf::MethodRequest& request, const char* model, unsigned flags) {
  const auto need_that = [](bool met, const std::string& message) {
    if (!met) throw Error(ErrorKind::bad_setting, message);
  };
  const iwmf::ModelNeed need = iwmf::check_request(request);
  const std::string_view name = model == nullptr ? "builtin" : model;
  const std::filesystem::path path = std::u8string(name.begin(), name.end());
  const bool any_size = flags == IWMF_ANY_SIZE;
  need_that(flags == 0 || any_size, "flags must be 0 or IWMF_ANY_SIZE, but are " + std::to_string(flags));
  need_that(!name.empty(), "the model's path is empty; pass NULL for the built-in network");
  need_that(need != iwmf::ModelNeed::none || iwmf::is_builtin_model(path),
            "method " + request.method + " uses no model; pass NULL");
  need_that(!any_size || (need == iwmf::ModelNeed::network && !iwmf::is_onnx_model(path)),
            "IWMF_ANY_SIZE needs a method that runs a U-Net");
  iwmf::Models<float> models = iwmf::open_models(need, path, {.any_size = any_size});
#ifdef IWMF_C_WITH_ONNX
  iwmf::add_onnx(models, need, path);
#endif
  return models;
}

/// The layout of a caller's buffer, checked so that no size made from it overflows.
struct Layout : iwmf::ByteLayout {
  std::size_t channels = 0, bytes = 0;

  Layout(std::size_t rows, std::size_t columns, iwmf_order given_order, std::size_t stride, std::size_t value_bytes)
      : ByteLayout{rows, columns} {
    using enum iwmf::ChannelOrder;
    constexpr std::array<std::pair<iwmf::ChannelOrder, std::size_t>, 6> orders{
        {{rgb, 3}, {bgr, 3}, {rgba, 4}, {bgra, 4}, {grey, 1}, {grey_alpha, 2}}};
    if (static_cast<std::size_t>(given_order) >= orders.size()) {
      throw Error("the order must be one such as IWMF_RGB, but is " + std::to_string(given_order));
    }
    std::tie(order, channels) = orders[static_cast<std::size_t>(given_order)];
    const auto need_that = [&](bool met, const char* fault) {
      if (met) return;
      throw Error("an image of " + std::to_string(height) + " x " + std::to_string(width) + " x " +
                  std::to_string(channels) + " with a row_stride of " + std::to_string(stride) + " bytes " + fault);
    };
    constexpr auto most = static_cast<std::size_t>(PTRDIFF_MAX);
    need_that(height != 0 && width != 0, "is empty");
    need_that(width <= most / sizeof(float) / channels / height, "is too large to address; is a size negative?");
    const std::size_t row = width * channels * value_bytes;
    row_stride = stride == 0 ? row : stride;
    need_that(row_stride >= row, "has rows that overlap; pass 0 for rows without padding");
    need_that(row_stride <= most / height, "is too large to address; is the stride negative?");
    need_that(row_stride % value_bytes == 0, "has rows that start inside a float");
    bytes = (height - 1) * row_stride + row;
  }

  /// Calls `copy(index in a buffer of floats, index in the RGB image)` for every value.
  template <class Copy>
  void for_each_float(const Copy& copy) const {
    const bool blue_first = order == iwmf::ChannelOrder::bgr || order == iwmf::ChannelOrder::bgra;
    for (std::size_t y = 0, index = 0; y < height; ++y) {
      for (std::size_t x = 0, pixel = y * (row_stride / sizeof(float)); x < width; ++x, pixel += channels) {
        for (std::size_t c = 0; c < channels; ++c) copy(pixel + (blue_first && c < 3 ? 2 - c : c), index++);
      }
    }
  }
};

/// The values move into a batch and back, which spares a large image its copy.
iwmf::Image<float> purified(const iwmf_purifier& purifier, iwmf::Image<float> image, const iwmf_options* options) {
  iwmf::Batch<float> batch;
  batch.storage() = std::move(image.storage());
  batch.resize({1, image.shape(0), image.shape(1), image.shape(2)});
  batch = purifier.purify.batch(std::move(batch), options == nullptr ? iwmf::RunOptions() : options->run);
  image.storage() = std::move(batch.storage());
  return image;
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
    *purifier = new iwmf_purifier{made.purifier, iwmf::settings_json(made).dump()};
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
    auto image = iwmf::Image<float>::from_shape({height, width, layout.channels});
    layout.for_each_float([&](std::size_t theirs, std::size_t ours) { image.data()[ours] = in[theirs]; });
    image = purified(*purifier, std::move(image), options);
    layout.for_each_float([&](std::size_t theirs, std::size_t ours) { out[theirs] = image.data()[ours]; });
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
