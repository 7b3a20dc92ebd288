#pragma once
// Checked access to the bytes of a file. The parsers call these in so many places that inlining slows the compiler.

#include <cstdint>
#include <iwmf/core/error.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace iwmf::io {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

class CutOff : public Error {
 public:
  CutOff() : Error("the file is cut off") {}
};

inline ByteView slice(ByteView bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw CutOff();
  return bytes.subspan(static_cast<std::size_t>(offset), static_cast<std::size_t>(size));
}

inline std::string_view as_text(ByteView bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline ByteView as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

[[gnu::noinline]] inline bool has_at(ByteView bytes, std::size_t offset, std::string_view text) {
  return offset <= bytes.size() && as_text(bytes).substr(offset).starts_with(text);
}

/// An unsigned number of up to four bytes.
[[gnu::noinline]] inline std::uint32_t big_endian(ByteView bytes, std::uint64_t offset, std::size_t size) {
  std::uint32_t value = 0;
  for (const std::uint8_t byte : slice(bytes, offset, size)) value = value << 8U | byte;
  return value;
}

[[gnu::noinline]] inline std::uint32_t little_endian(ByteView bytes, std::uint64_t offset, std::size_t size) {
  const ByteView field = slice(bytes, offset, size);
  std::uint32_t value = 0;
  while (size > 0) value = value << 8U | field[--size];
  return value;
}

[[gnu::noinline]] inline void append(Bytes& bytes, ByteView more) {
  bytes.insert(bytes.end(), more.begin(), more.end());
}

[[gnu::noinline]] inline void append_little_endian(Bytes& bytes, std::uint64_t value, std::size_t size) {
  for (; size > 0; --size, value >>= 8U) bytes.push_back(static_cast<std::uint8_t>(value));
}

}  // namespace iwmf::io

namespace iwmf::detail::io {
using namespace iwmf::io;
}
