#pragma once
// The header of a .npy file. xtensor's reader accepts cut files, and lacks float16.

#include <algorithm>
#include <charconv>
#include <functional>
#include <iwmf/io/files/names.hpp>
#include <numeric>

namespace iwmf::io {

inline constexpr std::size_t max_npy_header_bytes = 65'536;
inline constexpr std::size_t max_npy_rank = 32;

struct NpyHeader {
  char kind = 'f';  ///< As in NumPy: f, u, i or b.
  std::size_t item_size = 4;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::size_t> shape{};
  std::size_t data_offset = 0;

  [[nodiscard]] std::size_t count() const {
    return std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
  }
  [[nodiscard]] std::size_t file_size() const { return data_offset + count() * item_size; }

  void check_length(std::uint64_t size) const {
    if (size < file_size()) throw CutOff();
    if (size > file_size()) detail::fail("the .npy file holds more than its header says; save one array to a file");
  }

  /// In items, for each axis.
  [[nodiscard]] std::vector<std::size_t> strides() const {
    std::vector<std::size_t> result(shape.size());
    for (std::size_t i = 0, stride = 1; i < shape.size(); ++i) {
      const std::size_t axis = fortran_order ? i : shape.size() - 1 - i;
      result[axis] = stride;
      stride *= shape[axis];
    }
    return result;
  }

  [[nodiscard]] std::string type_name() const {
    return kind == 'b' ? "bool" : detail::join(kind == 'f' ? "float" : kind == 'u' ? "uint" : "int", 8 * item_size);
  }
};

/// The header is sound, but the items are strings, records, objects or of some other type that is not read.
class NotNumbers : public Error {
 public:
  using Error::Error;
};

}  // namespace iwmf::io

namespace iwmf::detail::io {

inline void expect_in_npy_header(bool holds) {
  if (!holds) fail("the .npy file is damaged: its header is invalid");
}

/// `text` is what follows the opening bracket.
inline std::vector<std::size_t> parse_npy_shape(std::string_view text) {
  std::vector<std::size_t> shape;
  for (std::size_t product = 1; !text.starts_with(')');) {
    std::size_t extent = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), extent);
    expect_in_npy_header(error == std::errc{});
    if (shape.size() == max_npy_rank) fail("the array has more than the limit of ", max_npy_rank, " axes");
    if (extent > SIZE_MAX / 16 / product) fail("the .npy file is damaged: its shape is impossibly large");
    product *= std::max<std::size_t>(extent, 1);
    shape.push_back(extent);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("L,")));  // Python 2 wrote 3L
  }
  return shape;
}

/// The Python dictionary of a header. For an array of numbers it has three keys and no nesting.
inline NpyHeader parse_npy_dictionary(std::string text) {
  std::erase_if(text, [](char letter) { return std::string_view(" \t\r\n").find(letter) != std::string::npos; });
  std::replace(text.begin(), text.end(), '"', '\'');
  const auto after = [&](std::string_view key) {
    expect_in_npy_header(text.find(key) != std::string::npos);
    return std::string_view(text).substr(text.find(key) + key.size());
  };
  NpyHeader header{.shape = parse_npy_shape(after("'shape':("))};
  header.fortran_order = after("'fortran_order':").starts_with("True");
  expect_in_npy_header(header.fortran_order || after("'fortran_order':").starts_with("False"));

  std::string_view type = after("'descr':").starts_with('[') ? "structured" : after("'descr':'");
  type = type.substr(0, type.find('\''));
  const auto one_of = [&](std::size_t i, std::string_view set) { return set.find(type[i]) != std::string::npos; };
  if (type.size() != 3 || !one_of(0, "<>|=") || !one_of(1, "fuib") || !one_of(2, type[1] == 'f' ? "248" : "1248")) {
    throw NotNumbers(join("arrays of type ", type == "|O" ? "object" : printable(type.substr(0, 20)),
                          " are not supported; save one array of float16, float32, float64 or uint8"));
  }
  expect_in_npy_header(text.starts_with('{') && text.ends_with('}') && std::count(text.begin(), text.end(), ':') == 3);
  header.big_endian = type[0] == '>';
  header.kind = type[1];
  header.item_size = static_cast<std::size_t>(type[2] - '0');
  return header;
}

}  // namespace iwmf::detail::io

namespace iwmf::io {

/// Needs only the start of the file.
inline NpyHeader parse_npy_header(ByteView head) {
  if (!has_at(head, 0, "\x93NUMPY")) detail::fail("this is not a .npy file");
  const std::uint32_t version = little_endian(head, 6, 1);
  if (version < 1 || version > 3) detail::fail("version ", version, " of the .npy format is not supported");
  const std::size_t start = version == 1 ? 10 : 12;
  const std::size_t length = little_endian(head, 8, start - 8);
  if (length > max_npy_header_bytes - start) {
    detail::fail("the .npy header is longer than the limit of ", max_npy_header_bytes, " bytes");
  }
  NpyHeader header = detail::io::parse_npy_dictionary(std::string(as_text(slice(head, start, length))));
  header.data_offset = start + length;
  return header;
}

/// The bytes that numpy.save writes before the data.
inline Bytes encode_npy_header(const NpyHeader& header) {
  const char order = header.item_size == 1 ? '|' : header.big_endian ? '>' : '<';
  std::string text = detail::join("{'descr': '", order, header.kind, header.item_size,
                                  "', 'fortran_order': ", header.fortran_order ? "True" : "False", ", 'shape': (");
  for (std::size_t i = 0; i < header.shape.size(); ++i) text += detail::join(i == 0 ? "" : ", ", header.shape[i]);
  text += header.shape.size() == 1 ? ",), }" : "), }";
  text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
  Bytes bytes{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0};
  append_little_endian(bytes, text.size(), 2);
  append(bytes, as_bytes(text));
  return bytes;
}

}  // namespace iwmf::io
