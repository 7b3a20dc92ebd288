#pragma once
// libjpeg on a file in memory, with its errors caught.

#include <array>
#include <csetjmp>
#include <cstdio>

#include "codec.hpp"

// It needs <cstdio> first.
#include <jpeglib.h>

// It needs <jpeglib.h> first.
#include <jerror.h>

namespace purify {

/// `State` is jpeg_compress_struct or jpeg_decompress_struct.
template <class State>
class Libjpeg : public State {
 public:
  Libjpeg() : State() {
    this->err = jpeg_std_error(&errors_);
    this->client_data = &escape_;
    errors_.error_exit = [](j_common_ptr jpeg) { std::longjmp(*static_cast<std::jmp_buf*>(jpeg->client_data), 1); };
    // Where data is missing it would warn and paint grey.
    errors_.emit_message = [](j_common_ptr jpeg, int) {
#ifdef D_ARITH_CODING_SUPPORTED
      if (jpeg->err->msg_code == JWRN_ARITH_BAD_CODE) jpeg->err->error_exit(jpeg);
#endif
      if (jpeg->err->msg_code == JWRN_HIT_MARKER || jpeg->err->msg_code == JWRN_HUFF_BAD_CODE)
        jpeg->err->error_exit(jpeg);
    };
  }
  Libjpeg(const Libjpeg&) = delete;
  Libjpeg& operator=(const Libjpeg&) = delete;
  ~Libjpeg() { jpeg_destroy(common()); }

  /// libjpeg reports errors by longjmp, so nothing in `step` may have a destructor.
  bool succeeds(const std::function<void()>& step) {
    if (setjmp(escape_) != 0) return false;
    step();
    return true;
  }

  /// Of the last error.
  std::string message() {
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::array<char, JMSG_LENGTH_MAX> text{};
    errors_.format_message(common(), text.data());
    return text.data();
  }

 private:
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(static_cast<State*>(this)); }

  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

/// Hands the bytes of a file to libjpeg, and notes whether it asked for more.
class JpegSource : public jpeg_source_mgr {
 public:
  explicit JpegSource(io::ByteView file) : jpeg_source_mgr(), ended_(io::as_text(file).ends_with("\xFF\xD9")) {
    next_input_byte = file.data();
    bytes_in_buffer = file.size() - (ended_ ? 2 : 0);
    init_source = term_source = [](j_decompress_ptr) {};
    fill_input_buffer = give_end;
    skip_input_data = [](j_decompress_ptr jpeg, long count) {
      const std::size_t skipped = std::min(static_cast<std::size_t>(std::max(count, 0L)), jpeg->src->bytes_in_buffer);
      jpeg->src->next_input_byte += skipped;
      jpeg->src->bytes_in_buffer -= skipped;
    };
    // Some encoders misnumber their restart markers. If one is really missing, the scan ends too early.
    resync_to_restart = [](j_decompress_ptr jpeg, int) -> boolean {
      if (jpeg->unread_marker >= JPEG_RST0 && jpeg->unread_marker <= JPEG_RST0 + 7) jpeg->unread_marker = 0;
      return TRUE;
    };
  }

  /// The decoder has come to the end of the file, and no end marker was there. The image may still be whole.
  [[nodiscard]] bool ran_out() const { return ran_out_; }

 private:
  static boolean give_end(j_decompress_ptr jpeg) {
    // Zeros before a real end marker forgive an encoder that left out its last bits.
    static constexpr std::array<JOCTET, 6> end{0, 0, 0, 0, 0xFF, JPEG_EOI};
    auto& self = *static_cast<JpegSource*>(jpeg->src);
    self.ran_out_ = !std::exchange(self.ended_, false);
    self.bytes_in_buffer = self.ran_out_ ? 2 : end.size();
    self.next_input_byte = end.data() + end.size() - self.bytes_in_buffer;
    return TRUE;
  }

  bool ended_, ran_out_ = false;
};

}  // namespace purify
