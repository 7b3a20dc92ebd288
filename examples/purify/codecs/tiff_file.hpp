#pragma once
// A TIFF file in memory, open in libtiff, whose messages become errors instead of being printed.

#include <tiffio.h>

#include <cstdio>

#include "codec.hpp"

namespace purify {

class TiffFile {
 public:
  explicit TiffFile(io::ByteView file) : file_(file) {
    // The handlers are the whole process's, so each thread keeps its own message.
    [[maybe_unused]] static const bool handled = (TIFFSetErrorHandler(keep_error), TIFFSetWarningHandler(warn), true);
    forget_faults();
    tiff_.reset(TIFFClientOpen(
        "TIFF", "rm", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; }, seek,
        [](thandle_t) { return 0; }, [](thandle_t self) -> toff_t { return of(self).file_.size(); }, nullptr, nullptr));
    if (!tiff_) refuse();
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  /// `Value` must be the type that libtiff has for this tag.
  template <class Value>
  [[nodiscard]] Value field(std::uint32_t tag, Value absent = {}) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }

  template <class Item, class Count = std::uint32_t>
  [[nodiscard]] std::span<const Item> list(std::uint32_t tag) const {
    Count count = 0;
    Item* items = nullptr;
    TIFFGetField(get(), tag, &count, &items);
    return {items, count};
  }

  /// Faults in tags that nothing needs are no reason to refuse the pixels.
  static void forget_faults() { message()[0] = '\0'; }

  /// Some of libtiff's decoders report a fault, fill in the rest, and return success. A palette that is cut off
  /// it drops, and takes the indices for grey.
  void check(bool succeeded) const {
    if (!succeeded || cut_off_ || message()[0] != '\0') refuse();
  }

  [[noreturn]] void refuse() const {
    if (cut_off_) throw io::CutOff();
    library_failed(io::Format::tiff, message()[0] != '\0' ? message().data() : "its image data is invalid");
  }

 private:
  using Message = std::array<char, 256>;

  static Message& message() {
    thread_local Message first{};
    return first;
  }

  [[gnu::format(printf, 2, 0)]] static void keep_error(const char*, const char* format, va_list values) {
    if (message()[0] == '\0') std::vsnprintf(message().data(), message().size(), format, values);
  }

  /// The JPEG and fax decoders only warn of missing data.
  [[gnu::format(printf, 2, 0)]] static void warn(const char*, const char* format, va_list values) {
    Message text{};
    std::vsnprintf(text.data(), text.size(), format, values);
    const bool missing_data = std::string_view(text.data()).find("remature") != std::string_view::npos;
    if (missing_data && message()[0] == '\0') message() = text;
  }

  static TiffFile& of(thandle_t handle) { return *static_cast<TiffFile*>(handle); }

  static tmsize_t read(thandle_t handle, void* target, tmsize_t wanted) {
    TiffFile& self = of(handle);
    io::ByteView rest = self.file_.subspan(std::min<toff_t>(self.offset_, self.file_.size()));
    const std::size_t count = take_bytes(rest, target, static_cast<std::size_t>(wanted));
    if (count < static_cast<std::size_t>(wanted)) self.cut_off_ = true;
    self.offset_ += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    TiffFile& self = of(handle);
    return self.offset_ = offset + (from == SEEK_CUR ? self.offset_ : from == SEEK_END ? self.file_.size() : 0);
  }

  io::ByteView file_;
  toff_t offset_ = 0;
  bool cut_off_ = false;
  Released<TIFF> tiff_{nullptr, TIFFClose};
};

}  // namespace purify
