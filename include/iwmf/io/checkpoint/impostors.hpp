#pragma once
// What people have on disk when a download went wrong, or when they picked the wrong file.

#include <iwmf/io/files/byte_view.hpp>

namespace iwmf::detail::checkpoint {

/// Refuses, by name, what often stands in the place of any file of a model.
inline void refuse_failed_download(io::ByteView head) {
  if (head.empty()) fail("the file is empty");
  std::string_view text = io::as_text(head);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (text.starts_with("version https://git-lfs")) {
    fail("this is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository");
  }
  if (text.starts_with('<')) {
    fail("this is an HTML or XML page, not a model; the download failed, or its link led to a web page");
  }
}

/// Says what a file is that has none of the formats of weights.
[[noreturn]] inline void refuse_unknown_format(io::ByteView head) {
  refuse_failed_download(head);
  const auto has = [&](std::size_t offset, std::string_view text) { return io::has_at(head, offset, text); };
  if (has(0, "{") || has(0, "\xEF\xBB\xBF{")) fail("this is JSON, not weights; for a diffusers model give its folder");
  if (has(0, "\x1F\x8B") || has(257, "ustar")) fail("this is a gzip or tar archive; unpack it first");
  if (has(0, "GGUF")) fail("this is a GGUF file, which is not supported");
  if (has(0, "\x89HDF")) fail("this is an HDF5 (Keras) file, which is not supported");
  if (has(0, "\x08") && has(2, "\x12")) fail("this looks like an ONNX model, not a checkpoint of a U-Net");
  if (head.size() < 16) throw io::CutOff();
  if (has(0, "\x80") && head[1] <= 5) fail("this is a pickle, but not one that torch.save wrote");
  fail("this is not a safetensors, torch.save or FlashPack file");
}

}  // namespace iwmf::detail::checkpoint
