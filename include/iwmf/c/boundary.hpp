#pragma once
// What the parts of implementation.hpp share: handles, errors as statuses, and the caller's texts and buffers.

#include <iwmf/c/iwmf.h>

#include <iwmf/core/bytes.hpp>
#include <iwmf/io/files/names.hpp>
#include <iwmf/methods/request.hpp>

// NOLINTBEGIN(misc-definitions-in-headers)

struct iwmf_purifier {
  iwmf::Method<float> method;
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
inline void remember(std::string_view message) {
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
inline iwmf_status status_of_exception() noexcept {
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

inline std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

inline iwmf::SettingTexts split_settings(const char* text) {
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

inline std::filesystem::path path_of(std::string_view utf8) { return std::u8string(utf8.begin(), utf8.end()); }

inline iwmf::RunOptions run_options(const iwmf_options* options) {
  return options == nullptr ? iwmf::RunOptions() : options->run;
}

/// The layout of a caller's buffer, checked so that no size made from it overflows.
struct Layout : iwmf::ByteLayout {
  std::size_t bytes = 0;

  Layout(std::size_t rows, std::size_t columns, iwmf_order given_order, std::size_t stride, std::size_t value_bytes)
      : ByteLayout{rows, columns} {
    static_assert(IWMF_GREY_ALPHA == static_cast<int>(iwmf::ChannelOrder::grey_alpha));
    if (given_order < IWMF_RGB || given_order > IWMF_GREY_ALPHA) {
      throw Error("the order must be one such as IWMF_RGB, but is " + std::to_string(given_order));
    }
    order = static_cast<iwmf::ChannelOrder>(given_order);
    const auto need_that = [&](bool met, const char* fault) {
      if (met) return;
      throw Error("an image of " + std::to_string(height) + " x " + std::to_string(width) + " x " +
                  std::to_string(channels()) + " with a row_stride of " + std::to_string(stride) + " bytes " + fault);
    };
    constexpr auto most = static_cast<std::size_t>(PTRDIFF_MAX);
    need_that(height != 0 && width != 0, "is empty");
    need_that(width <= most / sizeof(float) / channels() / height, "is too large to address; is a size negative?");
    const std::size_t row = width * channels() * value_bytes;
    row_stride = stride == 0 ? row : stride;
    need_that(row_stride >= row, "has rows that overlap; pass 0 for rows without padding");
    need_that(row_stride <= most / height, "is too large to address; is the stride negative?");
    need_that(row_stride % value_bytes == 0, "has rows that start inside a float");
    bytes = (height - 1) * row_stride + row;
  }

  [[nodiscard]] iwmf::Image<float> image_of(const float* values) const {
    auto image = iwmf::Image<float>::from_shape({height, width, channels()});
    for_each_value([&](std::size_t theirs, std::size_t ours) { image.data()[ours] = values[theirs]; }, sizeof(float));
    return image;
  }
};

}  // namespace iwmf_c
}  // namespace

// NOLINTEND(misc-definitions-in-headers)
