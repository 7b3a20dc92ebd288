#pragma once
// Hands the bytes of a file to libjpeg, and notes whether it asked for more.

#include <array>
#include <cstdio>

#include "picture.hpp"

// It needs <cstdio> first.
#include <jpeglib.h>

namespace purify {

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
